"""What `help` says of ops that have no docstring. A row is the names, a colon, and their summary."""

OPS = """
Tensor: An array with one dtype, sizes and strides, on one device. It may record its gradient.
BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor: An older way to make a tensor of one dtype.
FloatTensor HalfTensor IntTensor LongTensor: An older way to make a tensor of one dtype.
Parameter: A tensor that a module trains.
Size: The sizes of a tensor, as a tuple.
Generator: A stream of random numbers with a seed of its own.
GraphBreakError: A graph had to end where that was forbidden.
device: Where a tensor's data is: "cpu", "cuda" or "meta".
dtype: The type of a tensor's elements.
layout: How a tensor is stored, which in Weft is always strided.
memory_format: The order of a tensor's dimensions in memory.
finfo: The limits of a floating-point dtype.
iinfo: The limits of an integer dtype.
complex view_as_complex view_as_real: Weft lacks complex numbers.

tensor new_tensor: A new tensor that holds a copy of the data.
as_tensor asarray: The data as a tensor, copied only where it must be.
scalar_tensor: A tensor with no dimensions.
empty new_empty new: A tensor whose memory is not filled.
empty_strided: A tensor of these sizes and strides, whose memory is not filled.
zeros new_zeros: A tensor of zeros.
ones new_ones: A tensor of ones.
full new_full: A tensor with one value everywhere.
empty_like: A tensor shaped as the input, whose memory is not filled.
zeros_like: Zeros, shaped as the input.
ones_like: Ones, shaped as the input.
full_like: One value everywhere, shaped as the input.
arange: The numbers from `start` up to but not including `end`, in steps.
linspace: Evenly spaced numbers, with both ends included.
logspace: Powers of the base, with evenly spaced exponents.
eye: A matrix with ones on its diagonal, and zeros elsewhere.
frombuffer: A one-dimensional tensor of the elements in these bytes.
from_file: A one-dimensional tensor that maps a file.
polar: The numbers of these magnitudes and angles. The result has only `real` and `imag`.
real: The tensor itself, since none is complex.
meshgrid: For each vector, its values repeated over the grid that all of them span.
tril_indices: The rows and the columns of a matrix's lower triangle.
triu_indices: The rows and the columns of a matrix's upper triangle.

manual_seed: Starts the random numbers anew from this seed.
initial_seed: The latest seed.
get_rng_state: The state of the random numbers, as a tensor.
set_rng_state: Goes back to a state that `get_rng_state` gave.
rand rand_like: Random numbers, uniform in [0, 1).
randn randn_like: Random numbers from the standard normal distribution.
randint randint_like: Random integers from `low` up to but not including `high`.
randperm: The integers below `n`, in random order.
normal: Random numbers from a normal distribution.
uniform_: Fills the tensor with random numbers, uniform between the two bounds.
exponential_: Fills the tensor with random numbers from an exponential distribution.
random_: Fills the tensor with random integers.
bernoulli: Ones with these probabilities, and else zeros.
multinomial: Draws positions from each row, in proportion to their weights.

shape size: The length of each dimension.
dim ndim ndimension: The number of dimensions.
numel nelement: The number of elements.
stride: How many elements lie between neighbours along each dimension.
storage_offset: How many elements of its memory come before the tensor's first.
element_size itemsize: The bytes that one element takes.
nbytes: The bytes that the elements take.
data_ptr: The address of the first element.
untyped_storage: The memory that the tensor shares with its views.
get_device: The index of the tensor's GPU, or -1.
item: The only element, as a plain number.
tolist: The elements, as nested lists of plain numbers.
is_tensor: Whether the object is a tensor.
is_contiguous: Whether the elements lie in memory in order, without gaps.
is_floating_point: Whether the dtype is a floating-point one.
is_signed: Whether the dtype has negative numbers.
is_nonzero: Whether the only element is not zero.
is_cpu: Whether the tensor is on the CPU.
is_cuda: Whether the tensor is on a GPU.
is_meta: Whether the tensor has a shape and no data.
is_inference: Whether the tensor was made under `inference_mode`.
is_complex is_mps is_nested is_pinned is_quantized is_sparse: False: Weft has no such tensors.
equal: Whether two tensors have the same shape and elements.
isclose: Where `abs(input - other) <= atol + rtol * abs(other)`.
allclose: Whether `abs(input - other) <= atol + rtol * abs(other)` everywhere.
promote_types result_type: The dtype that an operation on these two gives.

to type: The tensor in another dtype or on another device; itself, where nothing changes.
type_as: The tensor in the other's dtype.
float: The tensor in float32.
double: The tensor in float64.
half: The tensor in float16.
bfloat16: The tensor in bfloat16.
long: The tensor in int64.
int: The tensor in int32.
char: The tensor in int8.
byte: The tensor in uint8.
bool: The tensor in bool.
cpu: The tensor on the CPU.
cuda: The tensor on a GPU.
pin_memory: Accepted for PyTorch's sake. It changes nothing.
clone: A copy, through which gradients flow.
contiguous: The tensor with its elements in order in memory, copied if need be.
detach data: A view through which no gradient flows.
copy_: Overwrites the elements with those of the source, broadcast and converted.
fill_: Sets every element to the value.
fill_diagonal_: Sets the diagonal to the value.
zero_: Sets every element to zero.

requires_grad: Whether operations on the tensor are recorded for the backward pass.
grad: The sum of the gradients that backward passes have left here, or None.
grad_fn: The record of the op that made the tensor, or None.
is_leaf: Whether no recorded op made the tensor.
retain_grad: Makes a tensor that is not a leaf keep its `grad`.
retains_grad: Whether `retain_grad` has been called.
is_grad_enabled: Whether gradients are being recorded.

add: `input + alpha * other`.
sub subtract: `input - alpha * other`.
rsub: `other - alpha * input`.
mul multiply: `input * other`.
div divide true_divide: `input / other`.
floor_divide: `input // other`, rounded down.
remainder: `input % other`, with the sign of `other`.
fmod: The remainder of a division, with the sign of `input`.
pow: Each element to a power.
neg negative: `-input`.
positive: The input itself.
abs absolute: The absolute value of each element.
sign sgn: -1, 0 or 1, by the sign of each element.
signbit: Where the sign bit is set.
copysign: The magnitudes of `input`, with the signs of `other`.
reciprocal: `1 / input`.
square: `input * input`.
sqrt: The square root of each element.
rsqrt: `1 / sqrt(input)`.
hypot: `sqrt(input ** 2 + other ** 2)`.
exp: `e ** input`.
exp2: `2 ** input`.
expm1: `exp(input) - 1`, accurate near zero.
log: The natural logarithm of each element.
log2: The logarithm of each element, to base 2.
log10: The logarithm of each element, to base 10.
log1p: `log(1 + input)`, accurate near zero.
logaddexp: `log(exp(input) + exp(other))`, without overflow.
xlogy: `input * log(other)`, and zero where `input` is.
sin: The sine of each element.
cos: The cosine of each element.
tan: The tangent of each element.
asin acos atan: The inverse of the trigonometric function, in radians.
atan2: The angle of the point `(other, input)`, in radians.
sinh cosh tanh Tanh: The hyperbolic function of each element.
asinh acosh atanh: The inverse of the hyperbolic function.
erf: The error function of each element.
erfinv: The inverse of the error function.
sigmoid Sigmoid: `1 / (1 + exp(-input))`.
logit: `log(input / (1 - input))`, the inverse of `sigmoid`.
relu ReLU: `max(input, 0)` for each element.
floor: Rounds each element down.
ceil: Rounds each element up.
round: Rounds each element to the nearest value. A tie goes to the even one.
trunc: Rounds each element toward zero.
frac: `input - trunc(input)`.
maximum: The larger of each pair of elements. NaN wins.
minimum: The smaller of each pair of elements. NaN wins.
fmax: The larger of each pair of elements. NaN loses.
fmin: The smaller of each pair of elements. NaN loses.
clamp clip: Brings each element between `min` and `max`.
clamp_min: Raises each element to at least `min`.
clamp_max: Lowers each element to at most `max`.
where: `input` where the condition holds, and `other` elsewhere.
masked_fill: The value where the mask is true, and the input elsewhere.
lerp: `input + weight * (end - input)`.
addcmul: `input + value * tensor1 * tensor2`.
addcdiv: `input + value * tensor1 / tensor2`.
nan_to_num: Replaces NaN and the infinities by finite numbers.
isnan: Where the elements are NaN.
isinf: Where the elements are infinite.
isposinf: Where the elements are plus infinity.
isneginf: Where the elements are minus infinity.
isfinite: Where the elements are neither infinite nor NaN.
eq: `input == other`.
ne not_equal: `input != other`.
lt less: `input < other`.
le less_equal: `input <= other`.
gt greater: `input > other`.
ge greater_equal: `input >= other`.
logical_and: Where both are not zero.
logical_or: Where at least one is not zero.
logical_xor: Where just one is not zero.
logical_not: Where the elements are zero.
bitwise_and: `input & other`.
bitwise_or: `input | other`.
bitwise_xor: `input ^ other`.
bitwise_not: `~input`.
bitwise_left_shift: `input << other`.
bitwise_right_shift: `input >> other`.

sum: The sum of all elements, or along `dim`.
nansum: The sum, with NaN left out.
sum_to_size: Sums over the dimensions that broadcasting from this size would add.
mean: The mean of all elements, or along `dim`.
nanmean: The mean, with NaN left out.
prod: The product of all elements, or along `dim`.
max: The largest element. With `dim`, the values and indices along it. With a tensor, `maximum`.
min: The smallest element. With `dim`, the values and indices along it. With a tensor, `minimum`.
amax: The largest values along `dim`, without their indices.
amin: The smallest values along `dim`, without their indices.
aminmax: The smallest and the largest values.
argmax: The index of the first largest element.
argmin: The index of the first smallest element.
var: The variance, which divides by the count less `correction`.
std: The standard deviation, which divides by the count less `correction`.
var_mean: The variance and the mean.
std_mean: The standard deviation and the mean.
norm: The p-norm of all elements, or along `dim`.
logsumexp: `log(sum(exp(input)))` along `dim`, without overflow.
any: Whether some element is true.
all: Whether every element is true.
count_nonzero: How many elements are not zero.
cumsum: The running sum along `dim`.
cumprod: The running product along `dim`.
cummax: The running maximum along `dim`, and its indices.
cummin: The running minimum along `dim`, and its indices.
diff: The differences between neighbours along `dim`.
softmax Softmax: `exp(input)`, scaled to sum to one along `dim`.
log_softmax LogSoftmax: The logarithm of `softmax`, without overflow.
layer_norm: Shifts and scales the last dimensions to mean 0 and variance 1, then applies `weight` and `bias`.
rms_norm: Divides the last dimensions by their root mean square, then applies `weight`.
cosine_similarity: The cosine of the angle between vectors along `dim`.

view view_as: The same memory in another shape. An error where the strides do not allow it.
reshape reshape_as: The elements in another shape: a view if possible, and else a copy.
as_strided: A view with these sizes and strides.
flatten ravel Flatten: Joins dimensions into one.
unflatten: Splits one dimension into several.
squeeze: Removes dimensions of length 1.
unsqueeze: Inserts a dimension of length 1.
atleast_1d atleast_2d atleast_3d: Adds dimensions of length 1 until there are this many.
transpose swapaxes swapdims: A view with two dimensions exchanged.
t T H: A view of a matrix with its rows and columns exchanged.
mT mH: A view with the last two dimensions exchanged.
permute: A view with the dimensions in this order.
movedim moveaxis: A view with dimensions moved to new positions.
expand expand_as broadcast_to: A view that repeats dimensions of length 1, without copying.
broadcast_tensors: The tensors, expanded to one shape.
broadcast_shapes: The shape that these broadcast to.
narrow: A view of `length` positions along `dim`, from `start` on.
select: A view of one position along `dim`, without that dimension.
split split_with_sizes: Views of consecutive parts of these lengths.
chunk: Views of at most this many parts, of equal length but for the last.
unbind: A view for each position along `dim`, without that dimension.
unfold: A view of the windows of this size along a dimension.
cat concat concatenate: Joins tensors along a dimension that they have.
stack: Joins tensors along a new dimension.
hstack column_stack: Joins tensors side by side.
vstack: Joins tensors one below the other.
dstack: Joins tensors along the third dimension.
repeat tile: Copies of the whole tensor, this many along each dimension.
repeat_interleave: Repeats each element where it stands.
flip: Reverses the order along these dimensions.
fliplr: Reverses the order of the columns.
flipud: Reverses the order of the rows.
roll: Shifts the elements along dimensions. Those that leave one end enter at the other.
tril: Zeroes what lies above a diagonal.
triu: Zeroes what lies below a diagonal.
diag: A matrix's diagonal, or the diagonal matrix of a vector.
diag_embed: Diagonal matrices of the vectors along the last dimension.
diagonal: A view of the diagonal of two dimensions.
block_diag: A matrix with these blocks along its diagonal.
trace: The sum of a matrix's diagonal.

gather take_along_dim: For each element of the index, the input's element at that position along `dim`.
scatter: Writes each element of the source at the position along `dim` that the index gives.
scatter_add: Adds each element of the source at the position along `dim` that the index gives.
scatter_reduce: As `scatter_add`, with a choice of reduction.
take: The elements at these positions of the flattened input.
index_select: The slices at these positions along `dim`.
index_add: Adds the source's slices at these positions along `dim`.
index_copy: Writes the source's slices at these positions along `dim`.
index_fill: Sets the slices at these positions along `dim` to one value.
index_put: As `input[indices] = values`, or `+=` with `accumulate`.
masked_select: The elements where the mask is true, in one dimension.
masked_scatter: Writes the source's elements, in order, where the mask is true.
nonzero argwhere: The indices of the elements that are not zero, one in each row.
bincount: How often each integer occurs, or the sum of its weights.
bucketize: For each element, its place among the sorted boundaries.
sort: The values in order along `dim`, and their indices.
msort: The values in order along the first dimension.
argsort: The indices that put the values in order along `dim`.
topk: The `k` largest values along `dim`, and their indices.
kthvalue: The k-th smallest value along `dim`, and its index.
unique_consecutive: Keeps one of each run of equal elements.

matmul: `input @ other`: the product of vectors or matrices, with leading dimensions broadcast.
mm: The product of two matrices.
bmm: The products of two batches of matrices.
mv: The product of a matrix and a vector.
addmm baddbmm addmv: `beta * input`, plus `alpha` times the product of the other two.
dot: The sum of the products of two vectors' elements.
inner: The dot products along the last dimension.
outer: The matrix of all products of two vectors' elements.
einsum: Multiplies and sums over the dimensions that an equation such as "ij,jk->ik" labels.

save: Writes tensors, and the dicts, lists and plain values around them, as safetensors.
load: Reads a safetensors file.
graph_break: Ends the graph that is being traced. Capture resumes after the call.
is_compiling: Whether a trace is under way.
mark_dynamic: Makes a dimension's length a run-time value of the graphs that take this tensor.
get_default_device set_default_device: The device of new tensors that name none.
get_default_dtype set_default_dtype: The dtype of new floating-point tensors that name none.
get_num_threads set_num_threads: How many threads work on tensors.
get_float32_matmul_precision: "highest", or else a setting that lets float32 products use TF32.
is_autocast_enabled: Whether `autocast` is on.
set_printoptions: Sets how tensors are shown.
"""

LAYERS = """
linear: `input @ weight.T + bias`.
embedding: The rows of `weight` that the input's integers name.
grouped_mm: Multiplies each group of rows by its own matrix. `offs` has the end of each group.
scaled_dot_product_attention: `softmax(query @ key.mT * scale + mask) @ value`.
dropout: In training, zeroes each element with probability `p`, and divides the rest by `1 - p`.
normalize: Divides by the p-norm along `dim`.
pad: Adds elements before and after the last dimensions.
one_hot: Adds a dimension, with a one at the position that each integer names.
gelu GELU: `x` times the standard normal distribution's function at `x`.
silu SiLU: `x * sigmoid(x)`.
glu: The first half along `dim`, times the sigmoid of the second.
mish: `x * tanh(softplus(x))`.
leaky_relu LeakyReLU: `x`, or `negative_slope * x` below zero.
relu6: `clamp(x, 0, 6)`.
elu: `x`, or `alpha * (exp(x) - 1)` below zero.
celu: `x`, or `alpha * (exp(x / alpha) - 1)` below zero.
selu: `elu`, with the constants that keep the mean and the variance.
softplus Softplus: `log(1 + exp(beta * x)) / beta`.
softsign: `x / (1 + abs(x))`.
softmin: `softmax(-x)`.
logsigmoid: `log(sigmoid(x))`, without overflow.
hardsigmoid: `clamp(x / 6 + 0.5, 0, 1)`.
hardswish: `x * hardsigmoid(x)`.
hardtanh: `clamp(x, min_val, max_val)`.
tanhshrink: `x - tanh(x)`.
threshold: `x` above the threshold, and `value` elsewhere.
cross_entropy CrossEntropyLoss: The loss of logits against classes, or against their probabilities.
nll_loss NLLLoss: The loss of log-probabilities against classes.
kl_div: The Kullback-Leibler divergence of the target from the input's log-probabilities.
mse_loss MSELoss: The squared difference from the target, averaged by default.
l1_loss: The absolute difference from the target, averaged by default.
huber_loss smooth_l1_loss: A loss that is quadratic near the target, and linear further out.
binary_cross_entropy: The loss of probabilities against targets between 0 and 1.
binary_cross_entropy_with_logits BCEWithLogitsLoss: The loss of logits against targets between 0 and 1.
"""

MODULE = """
forward: What a call of the module computes.
parameters named_parameters: The parameters of this module and its descendants.
buffers named_buffers: The buffers of this module and its descendants.
children named_children: The modules that this one holds directly.
modules named_modules: This module and all its descendants.
add_module register_module: Adds a child under this name.
register_parameter: Adds a parameter under this name.
get_parameter: The parameter at a dotted path.
get_buffer: The buffer at a dotted path.
train: Puts this module and its descendants into training mode, or out of it.
eval: `train(False)`.
zero_grad: Drops the parameters' gradients.
requires_grad_: Sets whether the parameters record gradients.
float double half bfloat16: Converts the floating-point parameters and buffers.
cpu cuda: Moves the parameters and buffers.
extra_repr: The text that `repr` shows between the brackets.
"""

DISTRIBUTED = """
DistError: The ranks disagreed on a collective, or one did not arrive.
ReduceOp: The ways to combine the ranks' tensors.
all_reduce: Replaces the tensor by the combination of all ranks' tensors.
broadcast: Replaces the tensor by that of rank `src`.
all_gather: Fills a list with each rank's tensor.
all_gather_into_tensor: Fills the output with all ranks' tensors, one after another.
reduce_scatter_tensor: Combines all ranks' tensors, and gives each rank its part of the result.
all_to_all_single: Sends each rank its rows of the input, and fills the output with the rows that they send.
send: Sends a copy of the tensor to rank `dst`, without waiting.
irecv: Starts to receive from rank `src`. The result's `wait()` writes the tensor.
is_initialized: Whether `init_process_group` has been called.
destroy_process_group: Undoes `init_process_group`.
get_global_rank: The world's number for a rank of the group.
get_group_rank: The group's number for a rank of the world.
get_process_group_ranks: The world's numbers for all ranks of the group.
"""
