function(halfulp_interface name)
  halfulp_tablegen(${name}.td ${name}.h.inc -gen-op-interface-decls)
  halfulp_tablegen(${name}.td ${name}.cpp.inc -gen-op-interface-defs)
endfunction()

halfulp_interface(ShapeRule)
