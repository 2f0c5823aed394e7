# QCustomPlot comes as two source files, which ./dev fetches.
set(HALFSCOPE_QCUSTOMPLOT "" CACHE PATH "The folder that holds qcustomplot.h and qcustomplot.cpp")
if(NOT EXISTS ${HALFSCOPE_QCUSTOMPLOT}/qcustomplot.h)
  message(FATAL_ERROR "QCustomPlot is missing. Build with ./dev, or set HALFSCOPE_QCUSTOMPLOT.")
endif()

add_library(qcustomplot STATIC ${HALFSCOPE_QCUSTOMPLOT}/qcustomplot.cpp ${HALFSCOPE_QCUSTOMPLOT}/qcustomplot.h)
set_target_properties(qcustomplot PROPERTIES AUTOMOC ON COMPILE_WARNING_AS_ERROR OFF)
target_include_directories(qcustomplot SYSTEM PUBLIC ${HALFSCOPE_QCUSTOMPLOT})
target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
target_compile_options(qcustomplot PRIVATE -w -O1)
