# SPDX-License-Identifier: MIT
# The headers alone, as a subproject. make builds the rest.
project('pmcyc', version: '0.2.0', license: 'MIT', meson_version: '>= 0.54')

pmcyc_dep = declare_dependency(include_directories: 'include', version: meson.project_version())
meson.override_dependency('pmcyc', pmcyc_dep)
