# A project that finds the installed library as it would find SPIRV-Tools, and links the probe with each target.
cmake_minimum_required(VERSION 3.16)
project(probe C)
find_package(SPIRV-Tools REQUIRED CONFIG)
find_package(Threads REQUIRED)
foreach(library SPIRV-Tools SPIRV-Tools-static SPIRV-Tools-shared)
  add_executable(with-${library} probe.c)
  target_link_libraries(with-${library} ${library} Threads::Threads)
endforeach()
