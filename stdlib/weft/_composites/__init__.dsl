"""Ops that are short compositions of the native ones, which give them their gradients."""

from weft import _native
from weft._composites import _matrices, _members, _scattering
from weft._composites._factories import empty_strided, logspace, scalar_tensor
from weft._composites._joining import atleast_1d, atleast_2d, atleast_3d, broadcast_shapes, column_stack, diff, dstack, hstack
from weft._composites._joining import tensor_split, vstack
from weft._composites._matrices import block_diag, diag_embed, fliplr, flipud, trace, tril_indices, triu_indices
from weft._composites._ordering import bucketize, isin, kthvalue, median, msort, searchsorted, unique, unique_consecutive
from weft._composites._products import addmv, inner, tensordot
from weft._composites._reductions import aminmax, nanmean, nansum
from weft._composites._scattering import histc, scatter_reduce

for _method in (diff, tensor_split, diag_embed, fliplr, flipud, trace, _matrices.fill_diagonal_, kthvalue, median, msort, unique,
                unique_consecutive, histc, scatter_reduce, _scattering.scatter_reduce_, addmv, inner, aminmax, nanmean,
                nansum):
    setattr(_native.Tensor, _method.__name__, _method)
