file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(halfscope_ui STATIC ${sources})
set_target_properties(halfscope_ui PROPERTIES AUTOMOC ON)
target_link_libraries(halfscope_ui PUBLIC halfscope_core Qt6::Widgets PRIVATE Qt6::Svg qcustomplot)
halfscope_build_by_folder(halfscope_ui)
# Its painters each have measures of their own under the same names.
file(GLOB graph_sources graph/*.cpp)
set_source_files_properties(${graph_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_precompile_headers(halfscope_ui PRIVATE
  <QApplication> <QLabel> <QPainter> <QProcess> <QPushButton> <QThreadPool> <QTreeView> <QVBoxLayout>
  <tl/expected.hpp> <deque> <filesystem> <format> <ranges> <stop_token>)
qt_add_resources(halfscope_ui icons BASE ${PROJECT_SOURCE_DIR}/resources
  FILES ${PROJECT_SOURCE_DIR}/resources/icons/halfscope.svg)
