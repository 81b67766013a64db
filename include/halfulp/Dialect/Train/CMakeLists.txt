halfulp_tablegen(Base.td Dialect.h.inc -gen-dialect-decls -dialect=train)
halfulp_tablegen(Base.td Dialect.cpp.inc -gen-dialect-defs -dialect=train)
halfulp_tablegen(Attributes.td Enums.h.inc -gen-enum-decls)
halfulp_tablegen(Attributes.td Enums.cpp.inc -gen-enum-defs)
halfulp_tablegen(Attributes.td Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=train)
halfulp_tablegen(Attributes.td Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=train)
halfulp_tablegen(Layer.td Layer.h.inc -gen-op-interface-decls)
halfulp_tablegen(Layer.td Layer.cpp.inc -gen-op-interface-defs)

# Each family is generated apart, so that a change to one rebuilds little.
foreach(family Activation Attention ClassLoss Contract Conv Discrete Elementwise Embedding Index Norm PointwiseLoss Pool Precision Quantize Random Reduce Shape Softmax Sort Statistic Transcendental)
  halfulp_tablegen(${family}.td ${family}.h.inc -gen-op-decls)
  halfulp_tablegen(${family}.td ${family}.cpp.inc -gen-op-defs)
endforeach()
