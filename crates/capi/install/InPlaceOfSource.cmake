# Gives spirvkit to a project that builds SPIRV-Tools from a folder of its own unless the targets exist, as shaderc and
# DXC do. Configure that project with -DCMAKE_PROJECT_INCLUDE=<this file>.
include("${CMAKE_CURRENT_LIST_DIR}/../SPIRV-Tools-opt/SPIRV-Tools-optConfig.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../SPIRV-Tools-link/SPIRV-Tools-linkConfig.cmake")

# Such projects look in the source folder for the headers, and shaderc for a dated version on line 3 of CHANGES.
set(spirv-tools_SOURCE_DIR "${CMAKE_BINARY_DIR}/spirvkit")
if(NOT EXISTS "${spirv-tools_SOURCE_DIR}/CHANGES")
  string(TIMESTAMP _spirvkit_date "%Y-%m-%d" UTC)
  file(WRITE "${spirv-tools_SOURCE_DIR}/CHANGES" "The interface of SPIRV-Tools, by spirvkit\n\nv2026.4 ${_spirvkit_date}\n")
  unset(_spirvkit_date)
endif()
file(COPY "${SPIRV-Tools_INCLUDE_DIRS}/spirv-tools" DESTINATION "${spirv-tools_SOURCE_DIR}/include")
