# SPDX-License-Identifier: MIT
get_filename_component(_pmcyc_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET pmcyc::pmcyc)
  add_library(pmcyc::pmcyc INTERFACE IMPORTED)
  set_target_properties(pmcyc::pmcyc PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_pmcyc_prefix}/include")
endif()
if(NOT TARGET pmcyc::shared)
  add_library(pmcyc::shared SHARED IMPORTED)
  set_target_properties(pmcyc::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_pmcyc_prefix}/include"
    IMPORTED_LOCATION "${_pmcyc_prefix}/lib/libpmcyc.so.0" IMPORTED_SONAME libpmcyc.so.0)
endif()
unset(_pmcyc_prefix)
