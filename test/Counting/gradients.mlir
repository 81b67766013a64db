// The gradient of an operand that was broadcast is a sum (N2), and so is that of a value with
// several uses (N8).

// RUN: halfulp-count %s

!one = tensor<1xbf16>
!many = tensor<600xbf16>

func.func @gradient_sum(%large: !one {count.is = 256}, %small: !one {count.is = 1}) -> (!one {count.is = 258}) {
  %y = train.gradient_sum for %large from %large, %small, %small : (!one, !one, !one, !one) -> !one
  return %y : !one
}

func.func @broadcast(%a: !one {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.broadcast %a : !one to !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @add(%a: !one {count.is = 1}, %b: !many {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.add %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @sub(%a: !one {count.is = 1}, %b: !many {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.sub %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @mul(%a: !one {count.is = 1}, %b: !many {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.mul %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @div(%a: !one {count.is = 1}, %b: !many {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.div %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @pow(%a: !one {count.is = 1}, %b: !many {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.pow %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @maximum(%a: !one {count.is = 1}, %b: !many {count.is = 0}) -> (!one {count.is = 600}) {
  %y = train.maximum %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @minimum(%a: !one {count.is = 1}, %b: !many {count.is = 2}) -> (!one {count.is = 600}) {
  %y = train.minimum %a, %b : (!one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @select(%chosen: tensor<600xi1> {count.is = [1, 0]}, %a: !one {count.is = 1}, %b: !many {count.is = 1})
    -> (!one {count.is = 300}) {
  %y = train.select %chosen, %a, %b : (tensor<600xi1>, !one, !many) -> !many
  %da = train.gradient of(%y : !many) for(%a : !one) -> !one
  return %da : !one
}

func.func @prelu(%a: !many {count.is = -1}, %b: !one {count.is = 1}) -> (!one {count.is = -600}) {
  %y = train.prelu %a, %b : (!many, !one) -> !many
  %db = train.gradient of(%y : !many) for(%b : !one) -> !one
  return %db : !one
}
