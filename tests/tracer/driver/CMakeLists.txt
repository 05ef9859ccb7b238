# Libraries for the tests to load in place of the emulator's own. Each lies in a folder of its own.
function(fencepost_test_library target file)
  fencepost_loaded_code(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX "" SKIP_BUILD_RPATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target})
  foreach(name ${ARGN})
    target_link_options(${target} PRIVATE LINKER:--wrap=${name})
  endforeach()
endfunction()

add_library(test_driver SHARED driver.c)
target_link_libraries(test_driver PRIVATE emulator_driver)
fencepost_test_library(test_driver libcuda.so.1 fp_launch_check fp_launch_start fp_engine_step fp_grid_state fp_grid_failure)

add_library(old_runtime SHARED old_runtime.c)
target_link_libraries(old_runtime PRIVATE emulator_runtime test_driver)
target_link_options(old_runtime PRIVATE LINKER:--default-symver)
fencepost_test_library(old_runtime libcudart.so.13 cuLibraryLoadData cuLibraryGetKernel)

add_library(newer_user SHARED newer_user.c)
target_link_libraries(newer_user PRIVATE test_driver)
target_link_options(newer_user PRIVATE LINKER:-z,now,-z,relro)
fencepost_test_library(newer_user libnewer.so)
