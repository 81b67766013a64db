// A character-level transformer, its loss and its optimizer. `./dev demo`
// trains it on transformer.txt.
//
// It is written in f32 throughout. The autocast region asks for bf16, and the
// precision passes work out every type, accumulator and rounding from that. No
// backward pass is written: `train.gradient` asks for one.
//
// There are 2 blocks of width 64 with 4 heads, 48 characters of context, and a
// vocabulary of the 128 ASCII codes. The batch size is dynamic.

// Every weight has rows of 64, so all of them are rows of one matrix:
// 128 for the characters, 48 for the positions, and 768 for each block.
!parameters = tensor<1712x64xf32>
!block = tensor<768x64xf32>

!characters = tensor<?x48xi64>
!hidden = tensor<?x48x64xf32>
!heads = tensor<?x4x48x16xf32>
!expanded = tensor<?x48x256xf32>
!logits = tensor<?x48x128xf32>

// One training step: the loss on a batch, and the state after Adam's update.
func.func @step(
    %parameters: !parameters {halfulp.name = "parameters"},
    %mean: !parameters {halfulp.name = "mean"},
    %variance: !parameters {halfulp.name = "variance"},
    %characters: !characters {halfulp.name = "characters"},
    %next: tensor<?xi64> {halfulp.name = "next"},
    %count: tensor<f32> {halfulp.name = "count"},
    %rate: tensor<f32> {halfulp.name = "rate"})
    -> (!parameters {halfulp.name = "parameters"},
        !parameters {halfulp.name = "mean"},
        !parameters {halfulp.name = "variance"},
        tensor<f32> {halfulp.name = "loss"}) {
  %zero = arith.constant 0 : index
  %positions = tensor.dim %next, %zero : tensor<?xi64>
  %loss = train.autocast to bf16 -> tensor<f32> {
    %logits = func.call @model(%parameters, %characters) : (!parameters, !characters) -> !logits
    %rows = train.reshape %logits sizes(%positions) : !logits to tensor<?x128xf32>
    %entropy, %maximum, %total = train.cross_entropy mean %rows, %next
        : (tensor<?x128xf32>, tensor<?xi64>) -> (tensor<f32>, tensor<?xf32>, tensor<?xf32>)
    train.yield %entropy : tensor<f32>
  }

  // The parameters are f32, so their gradient leaves the accumulators unrounded.
  %gradient = train.gradient of(%loss : tensor<f32>) for(%parameters : !parameters) -> !parameters

  %state:3 = func.call @adam(%parameters, %mean, %variance, %gradient, %count, %rate)
      : (!parameters, !parameters, !parameters, !parameters, tensor<f32>, tensor<f32>)
      -> (!parameters, !parameters, !parameters)
  return %state#0, %state#1, %state#2, %loss : !parameters, !parameters, !parameters, tensor<f32>
}

// The score of each character for following each position.
func.func @predict(
    %parameters: !parameters {halfulp.name = "parameters"},
    %characters: !characters {halfulp.name = "characters"})
    -> (!logits {halfulp.name = "logits"}) {
  %logits = train.autocast to bf16 -> !logits {
    %scores = func.call @model(%parameters, %characters) : (!parameters, !characters) -> !logits
    train.yield %scores : !logits
  }
  %wide = train.cast %logits : !logits to !logits
  return %wide : !logits
}

func.func private @model(%parameters: !parameters, %characters: !characters) -> !logits {
  %table = train.slice %parameters along 0 [0, 128, 1] : !parameters to tensor<128x64xf32>
  %positions = train.slice %parameters along 0 [128, 48, 1] : !parameters to tensor<48x64xf32>
  %first = train.slice %parameters along 0 [176, 768, 1] : !parameters to !block
  %second = train.slice %parameters along 0 [944, 768, 1] : !parameters to !block

  %embedded = train.embedding %characters, %table : (!characters, tensor<128x64xf32>) -> !hidden
  %x0 = train.add %embedded, %positions : (!hidden, tensor<48x64xf32>) -> !hidden
  %x1 = func.call @block(%x0, %first) : (!hidden, !block) -> !hidden
  %x2 = func.call @block(%x1, %second) : (!hidden, !block) -> !hidden
  %normal = func.call @normalize(%x2) : (!hidden) -> !hidden

  // The table is used twice. Both contributions meet in one wide sum.
  %logits = train.linear %normal, %table : (!hidden, tensor<128x64xf32>) -> !logits
  return %logits : !logits
}

func.func private @block(%x: !hidden, %weights: !block) -> !hidden {
  %query = train.slice %weights along 0 [0, 64, 1] : !block to tensor<64x64xf32>
  %key = train.slice %weights along 0 [64, 64, 1] : !block to tensor<64x64xf32>
  %value = train.slice %weights along 0 [128, 64, 1] : !block to tensor<64x64xf32>
  %output = train.slice %weights along 0 [192, 64, 1] : !block to tensor<64x64xf32>
  %up = train.slice %weights along 0 [256, 256, 1] : !block to tensor<256x64xf32>
  %down = train.slice %weights along 0 [512, 256, 1] : !block to tensor<256x64xf32>
  %zero = arith.constant 0 : index
  %batch = tensor.dim %x, %zero : !hidden

  // Causal self-attention.
  %normal = func.call @normalize(%x) : (!hidden) -> !hidden
  %q = func.call @project(%normal, %query, %batch) : (!hidden, tensor<64x64xf32>, index) -> !heads
  %k = func.call @project(%normal, %key, %batch) : (!hidden, tensor<64x64xf32>, index) -> !heads
  %v = func.call @project(%normal, %value, %batch) : (!hidden, tensor<64x64xf32>, index) -> !heads
  %heads, %lse = train.attention %q, %k, %v causal {scale = 0.25}
      : (!heads, !heads, !heads) -> (!heads, tensor<?x4x48xf32>)
  %beside = train.transpose %heads [0, 2, 1, 3] : !heads to tensor<?x48x4x16xf32>
  %joined = train.reshape %beside sizes(%batch) : tensor<?x48x4x16xf32> to !hidden
  %attended = train.linear %joined, %output : (!hidden, tensor<64x64xf32>) -> !hidden
  %y = train.add %x, %attended : (!hidden, !hidden) -> !hidden

  // The feed-forward layer.
  %input = func.call @normalize(%y) : (!hidden) -> !hidden
  %expanded = train.linear %input, %up : (!hidden, tensor<256x64xf32>) -> !expanded
  %active = train.gelu %expanded approximate : (!expanded) -> !expanded
  %update = train.matmul %active, %down : (!expanded, tensor<256x64xf32>) -> !hidden
  %z = train.add %y, %update : (!hidden, !hidden) -> !hidden
  return %z : !hidden
}

func.func private @project(%x: !hidden, %weight: tensor<64x64xf32>, %batch: index) -> !heads {
  %projected = train.linear %x, %weight : (!hidden, tensor<64x64xf32>) -> !hidden
  %split = train.reshape %projected sizes(%batch) : !hidden to tensor<?x48x4x16xf32>
  %heads = train.transpose %split [0, 2, 1, 3] : tensor<?x48x4x16xf32> to !heads
  return %heads : !heads
}

func.func private @normalize(%x: !hidden) -> !hidden {
  %y, %mean, %rstd = train.layer_norm %x from 2
      : (!hidden) -> (!hidden, tensor<?x48xf32>, tensor<?x48xf32>)
  return %y : !hidden
}

// Adam, with β₁ = 0.9 and β₂ = 0.99. `count` is 1 for the first step.
func.func private @adam(%parameters: !parameters, %mean: !parameters, %variance: !parameters,
                        %gradient: !parameters, %count: tensor<f32>, %rate: tensor<f32>)
    -> (!parameters, !parameters, !parameters) {
  %beta1 = arith.constant 0.9 : f32
  %beta2 = arith.constant 0.99 : f32
  %epsilon = arith.constant 1.0e-8 : f32
  %square = train.mul %gradient, %gradient : (!parameters, !parameters) -> !parameters
  %newMean, %m = func.call @average(%mean, %gradient, %beta1, %count)
      : (!parameters, !parameters, f32, tensor<f32>) -> (!parameters, !parameters)
  %newVariance, %v = func.call @average(%variance, %square, %beta2, %count)
      : (!parameters, !parameters, f32, tensor<f32>) -> (!parameters, !parameters)

  %deviation = train.sqrt %v : (!parameters) -> !parameters
  %divisor = train.add %deviation, %epsilon : (!parameters, f32) -> !parameters
  %direction = train.div %m, %divisor : (!parameters, !parameters) -> !parameters
  %change = train.mul %rate, %direction : (tensor<f32>, !parameters) -> !parameters
  %newParameters = train.sub %parameters, %change : (!parameters, !parameters) -> !parameters
  return %newParameters, %newMean, %newVariance : !parameters, !parameters, !parameters
}

// A moving average, and the same corrected for having started at zero.
func.func private @average(%old: !parameters, %sample: !parameters, %beta: f32, %count: tensor<f32>)
    -> (!parameters, !parameters) {
  %one = arith.constant 1.0 : f32
  %difference = train.sub %old, %sample : (!parameters, !parameters) -> !parameters
  %kept = train.mul %beta, %difference : (f32, !parameters) -> !parameters
  %new = train.add %sample, %kept : (!parameters, !parameters) -> !parameters
  %decay = train.pow %beta, %count : (f32, tensor<f32>) -> tensor<f32>
  %weight = train.sub %one, %decay : (f32, tensor<f32>) -> tensor<f32>
  %corrected = train.div %new, %weight : (!parameters, tensor<f32>) -> !parameters
  return %new, %corrected : !parameters, !parameters
}
