"""The names that have no gradient to check, by reason. One stands for its in-place twin too."""

REASONS = {
    "its result holds integers or bools": """
        all any argmax argmin argsort argwhere bincount bucketize count_nonzero nonzero one_hot searchsorted
        eq ne ge gt le lt greater greater_equal less less_equal not_equal isclose isfinite isin isinf isnan isneginf isposinf
        signbit logical_and logical_not logical_or logical_xor bitwise_and bitwise_not bitwise_or bitwise_xor
        bitwise_left_shift bitwise_right_shift bool byte char int long multinomial
        __eq__ __ne__ __ge__ __gt__ __le__ __lt__ __invert__ __and__ __or__ __xor__ __lshift__ __rshift__ __iand__ __ior__
        __ixor__ __ilshift__ __irshift__ __rand__ __ror__ __rxor__ __rlshift__ __rrshift__""",
    "PyTorch gives it no gradient either": """
        floor_divide __floordiv__ __ifloordiv__ __rfloordiv__ histc unique unique_consecutive""",
    "it rounds, which differences cannot follow: check.dsl compares its gradient exactly": "float half bfloat16",
    "it makes values that depend on no input's": """
        arange empty empty_like empty_strided eye from_file frombuffer full full_like linspace logspace ones ones_like
        scalar_tensor tril_indices triu_indices zeros zeros_like new new_empty new_full new_ones new_zeros load
        BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor IntTensor LongTensor""",
    "it draws random numbers": """
        bernoulli exponential normal rand rand_like randint randint_like randn randn_like random randperm uniform""",
    "it leaves the tape on purpose": "data detach tensor new_tensor __copy__ __deepcopy__",
    "it needs a GPU: tests/cuda": "cuda pin_memory",
    "it is refused by name": "complex view_as_complex view_as_real",
    "it walks through `__getitem__`": "__iter__ __reversed__",
    "its result is no tensor": """
        allclose broadcast_shapes data_ptr device dim dtype element_size equal get_device is_complex is_contiguous is_cpu is_cuda
        is_floating_point is_inference is_leaf is_meta is_mps is_nested is_nonzero is_pinned is_quantized is_signed is_sparse
        is_tensor item itemsize layout nbytes ndim ndimension nelement numel promote_types result_type save shape size
        storage_offset stride tolist untyped_storage
        __bool__ __contains__ __float__ __format__ __hash__ __index__ __int__ __len__ __repr__ __str__""",
    "it is a part of the tape": """
        backward grad grad_fn register_hook register_post_accumulate_grad_hook requires_grad retain_grad retains_grad""",
    "it is no op": """
        allow_in_graph compile disable enable_grad export get_autocast_dtype get_default_device get_default_dtype
        get_float32_matmul_precision get_num_threads get_rng_state graph_break inference_mode initial_seed is_autocast_enabled
        is_compiling is_grad_enabled load_library manual_seed mark_dynamic missing_names no_grad progress seed set_default_device
        set_default_dtype set_float32_matmul_precision set_num_threads set_printoptions set_rng_state stats
        use_deterministic_algorithms
        __class__ __delattr__ __dict__ __dir__ __doc__ __getattribute__ __init__ __init_subclass__ __module__ __new__
        __setattr__""",
}

EXEMPT = {name for names in REASONS.values() for name in names.split()}
