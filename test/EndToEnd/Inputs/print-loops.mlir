// Prints the results of plain-loops.mlir under mlir-runner.

func.func private @printMemrefBF16(tensor<*xbf16>) attributes {llvm.emit_c_interface}

func.func @print() {
  %y:5 = call @main() : () -> (tensor<3xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<4x2xbf16>, tensor<4x2xbf16>)
  %0 = tensor.cast %y#0 : tensor<3xbf16> to tensor<*xbf16>
  %1 = tensor.cast %y#1 : tensor<2xbf16> to tensor<*xbf16>
  %2 = tensor.cast %y#2 : tensor<2xbf16> to tensor<*xbf16>
  %3 = tensor.cast %y#3 : tensor<4x2xbf16> to tensor<*xbf16>
  %4 = tensor.cast %y#4 : tensor<4x2xbf16> to tensor<*xbf16>
  call @printMemrefBF16(%0) : (tensor<*xbf16>) -> ()
  call @printMemrefBF16(%1) : (tensor<*xbf16>) -> ()
  call @printMemrefBF16(%2) : (tensor<*xbf16>) -> ()
  call @printMemrefBF16(%3) : (tensor<*xbf16>) -> ()
  call @printMemrefBF16(%4) : (tensor<*xbf16>) -> ()
  return
}
