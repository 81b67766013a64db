"""The importer's rules that no claimed sample reaches by name, under the file that tests them."""

TESTED_ELSEWHERE = {
    "cases/shape.py": "contiguous copy detach",
    "habits/test_checkpointing.py": "halfulp::checkpoint halfulp::end_checkpoint",
    "habits/test_custom_functions.py": "halfulp::custom_gradient halfulp::gradient_rule",
    "habits/test_in_place.py": "set_data",
    "habits/test_plain_python.py": "_assert_async",
    "models/test_experts.py": "_grouped_mm halfulp::grouped_linear transformers::grouped_mm_fallback",
    "test_autocast_ops.py": "frobenius_norm norm type_as",
    "test_composites.py": (
        "__and__ __lshift__ __or__ __rshift__ __xor__ _adaptive_avg_pool2d _adaptive_avg_pool3d _cdist_forward "
        "_convolution_mode _log_softmax _native_batch_norm_legit_no_training _native_multi_head_attention "
        "_pdist_forward _softmax _to_copy _transformer_encoder_layer_fwd _unsafe_index _unsafe_index_put _unsafe_view "
        "_upsample_bicubic2d_aa _weight_norm _weight_norm_interface affine_grid_generator alias as_strided "
        "as_strided_copy col2im fill_diagonal gaussian_nll_loss.functional gru_cell kl_div l1_loss "
        "lp_pool1d.functional lp_pool2d.functional "
        "lstm_cell mse_loss nll_loss nll_loss2d reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d "
        "replication_pad2d replication_pad3d repeat_interleave.self_Tensor rnn_relu_cell rnn_tanh_cell"
    ),
    "test_lookups.py": "embedding_bag.functional embedding_renorm",
    "test_pointwise.py": "softsign tanhshrink",
    "test_random.py": (
        "alpha_dropout bernoulli bernoulli.default cauchy exponential feature_alpha_dropout feature_dropout geometric "
        "log_normal multinomial native_dropout normal.Tensor_Tensor normal.Tensor_float normal.default "
        "normal.float_Tensor normal.float_float rand rand_like randint randint_like randn randn_like random randperm "
        "rrelu uniform"
    ),
    "test_sorting.py": "_logcumsumexp",
    "test_windows.py": "_convolution convolution convolution_backward",
}
