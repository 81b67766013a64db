configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(CAPI)
add_subdirectory(Counting/Runner)
add_subdirectory(unit)
