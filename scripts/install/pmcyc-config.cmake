# SPDX-License-Identifier: MIT
if(NOT TARGET pmcyc::pmcyc)
  get_filename_component(_pmcyc_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(pmcyc::pmcyc INTERFACE IMPORTED)
  set_target_properties(pmcyc::pmcyc PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_pmcyc_include}")
  unset(_pmcyc_include)
endif()
