// RUN: halfulp-count %s

!x = tensor<1024xbf16>
!y = tensor<bf16>

func.func @var(%x: !x {count.is = [1, 3]}) -> (!y {count.is = 1}) {
  %y = train.var %x over [0] {correction = 0.0} : (!x) -> !y
  return %y : !y
}

func.func @var_backward(%dy: !y {count.is = 512}, %x: !x {count.is = [1, 3]}) -> (!x {count.is = [-1, 1]}) {
  %dx = train.var_backward %dy, %x over [0] {correction = 0.0} : (!y, !x) -> !x
  return %dx : !x
}

func.func @std(%x: !x {count.is = [1, 3]}) -> (!y {count.is = 1}) {
  %y = train.std %x over [0] {correction = 0.0} : (!x) -> !y
  return %y : !y
}

func.func @std_backward(%dy: !y {count.is = 1024}, %x: !x {count.is = [1, 3]}) -> (!x {count.is = [-1, 1]}) {
  %dx = train.std_backward %dy, %x over [0] {correction = 0.0} : (!y, !x) -> !x
  return %dx : !x
}

func.func @vector_norm(%x: !x {count.is = [1, -1]}) -> (!y {count.is = 1024}, !y {count.is = 1024}, !y {count.is = 32}) {
  %zero = train.vector_norm %x over [0] {order = 0.0} : (!x) -> !y
  %one = train.vector_norm %x over [0] {order = 1.0} : (!x) -> !y
  %two = train.vector_norm %x over [0] : (!x) -> !y
  return %zero, %one, %two : !y, !y, !y
}

func.func @vector_norm_backward(%dy: !y {count.is = 32}, %x: !x {count.is = [1, -1]}) -> (!x {count.is = [1, -1]}) {
  %dx = train.vector_norm_backward %dy, %x over [0] : (!y, !x) -> !x
  return %dx : !x
}

func.func @vector_norm_backward.ties(%dy: !y {count.is = 1024}, %x: !x {count.is = [1, -1]}) -> (!x {count.is = [1, -1]}) {
  %dx = train.vector_norm_backward %dy, %x over [0] {order = 0x7FF0000000000000 : f64} : (!y, !x) -> !x
  return %dx : !x
}

func.func @normalize(%x: !x {count.is = 1}) -> (!x {count.is = 0.03125}) {
  %y = train.normalize %x over [0] : (!x) -> !x
  return %y : !x
}

// The gradient along the vector is normalized away.
func.func @normalize_backward(%dy: !x {count.is = [48, -16]}, %x: !x {count.is = 1}) -> (!x {count.is = [1, -1]}) {
  %dx = train.normalize_backward %dy, %x over [0] : (!x, !x) -> !x
  return %dx : !x
}

func.func @cosine_similarity(%a: !x {count.is = 1}, %b: !x {count.is = [1, 1, 1, -1]}) -> (!y {count.is = 0.5}) {
  %y = train.cosine_similarity %a, %b along 0 : (!x, !x) -> !y
  return %y : !y
}

func.func @cosine_similarity_backward(%dy: !y {count.is = 1024}, %a: !x {count.is = 1}, %b: !x {count.is = [1, -1]})
    -> (!x {count.is = [1, -1]}, !x {count.is = 1}) {
  %da, %db = train.cosine_similarity_backward %dy, %a, %b along 0 : (!y, !x, !x) -> (!x, !x)
  return %da, %db : !x, !x
}
