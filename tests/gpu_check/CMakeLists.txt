# The program that the GPU bundle runs. docs/gpu-bundle.md describes it.
add_executable(gpu_check checks.cpp main.cpp process.cpp report.cpp steps.cpp survey.cpp weights.cpp workbench.cpp)
target_link_libraries(gpu_check PRIVATE halfscope_core CLI11::CLI11)
# It spends its time waiting for other programs, except where it makes weights.
target_compile_options(gpu_check PRIVATE -O0)
set_source_files_properties(weights.cpp PROPERTIES COMPILE_OPTIONS -O2)
