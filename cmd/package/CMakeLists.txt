# What is installed beside the command, and the Debian package.
add_custom_command(OUTPUT fencepost.1
  COMMAND ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:fencepost> -DVERSION=${PROJECT_VERSION}
          -DDOCS=${CMAKE_INSTALL_DOCDIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/man.cmake
  DEPENDS fencepost man.cmake VERBATIM)
add_custom_target(man ALL DEPENDS fencepost.1)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fencepost.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME fencepost)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The fencepost authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find data races and needless fences in CUDA programs")
set(CPACK_PACKAGE_DESCRIPTION "Records a kernel's accesses, fences and barriers, and checks the trace offline.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
