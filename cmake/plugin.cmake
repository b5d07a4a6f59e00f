# tutti_add_plugin(NAME SOURCES...) builds libNAME.so, for `tutti COMMAND --plugin libNAME.so`.
function(tutti_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE tutti::algorithms)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()
