#ifndef HALFULP_DIALECT_TRAIN_SORT_TD
#define HALFULP_DIALECT_TRAIN_SORT_TD

include "halfulp/Dialect/Train/Attributes.td"

// These ops give positions, so they need no gradient: `train.index` looks up the
// elements, and has one.

def Train_Positions : RankedTensorOf<[I64]>;

def Train_ArgsortOp : Train_TensorOp<"argsort"> {
  let summary = "The positions that sort a dimension";
  let description = [{
    Lists the positions along `dimension` by ascending element, or with
    `descending` the other way. Equal elements keep their order either way. −0
    equals +0, and all NaNs are equal and greater than +∞.
  }];
  let arguments = (ins Train_Tensor:$input, I64Attr:$dimension,
                       UnitAttr:$descending);
  let results = (outs Train_Positions:$result);
  let syntax = "$input `along` $dimension (`descending` $descending^)?";
}

def Train_SearchSortedOp : Train_TensorOp<"search_sorted"> {
  let summary = "Where values belong in sorted rows";
  let description = [{
    For each value `v`, counts the elements of a row `s` that are less than `v`,
    or with `right` not greater. `sorted` is one row, or has one for each row of
    `values`. A row has fewer than 2⁴⁰ elements. They compare as in
    `train.compare`, by these steps, which also define the result for a NaN and
    for a row out of order:

    ```text
    low = 0, high = the length of s
    while low < high:
      middle = ⌊(low + high) / 2⌋
      if s[middle] ≥ v, or with `right` s[middle] > v:  high = middle
      else:                                             low = middle + 1
    the result is low
    ```
  }];
  let arguments = (ins Train_Tensor:$values, Train_Tensor:$sorted,
                       UnitAttr:$right);
  let results = (outs Train_Positions:$result);
  let syntax = "$values `in` $sorted (`right` $right^)?";
  let extraClassDeclaration = [{
    /// The most steps that a search takes.
    static constexpr int64_t kMaxSteps = 40;
  }];
}

class Train_RunningPositionOp<string mnemonic> : Train_TensorOp<mnemonic> {
  let description = [{
    Of the elements up to and including each one along `dimension`, gives the
    position of the last NaN, or else the last of those that tie for the extreme.
  }];
  let arguments = (ins Train_Tensor:$input, I64Attr:$dimension);
  let results = (outs Train_Positions:$result);
  let syntax = "$input `along` $dimension";
}

def Train_CumArgmaxOp : Train_RunningPositionOp<"cumargmax"> {
  let summary = "Where the running maximum lies";
}

def Train_CumArgminOp : Train_RunningPositionOp<"cumargmin"> {
  let summary = "Where the running minimum lies";
}

#endif // HALFULP_DIALECT_TRAIN_SORT_TD
