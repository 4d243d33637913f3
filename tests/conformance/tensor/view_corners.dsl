# Views, splits and joins with odd arguments, no elements and no dimensions.
import weft
from probing import counting, probe

probe(
    "view", [counting(2, 3, 4)],
    lambda x: x.view(-1), lambda x: x.view((4, -1)), lambda x: x.view(size=[6, 4]), lambda x: x.view(-1, -1),
    lambda x: x.view(5, -1), lambda x: x.view(-2, 12), lambda x: x.view(0, -1), lambda x: x.view(2.0, 12),
    lambda x: x.view(), lambda x: x.mT.view(-1), lambda x: x.mT.view(2, 2, 2, 3), lambda x: x[:, :2].view(2, 8),
    lambda x: x[:, :, ::2].view(-1), lambda x: x[:1, :1, :1].view(()), lambda x: x[:0].view(-1, 4),
    lambda x: x[:0].view(0, -1), lambda x: x[:0].mT.view(7, 0), lambda x: x.view(weft.tensor(6), 4),
    lambda x: x.view_as(x.mT), lambda x: x.view_as(x[0]), lambda x: x.view(True, 24),
    lambda x: x.view(x.shape[:-1] + (2, 2)),
)

probe(
    "reshape", [counting(2, 3, 4)],
    lambda x: x.reshape(6, 4), lambda x: x.mT.reshape(-1), lambda x: weft.reshape(x, shape=(3, 8)),
    lambda x: x.transpose(0, 1).reshape(3, 2, 2, 2), lambda x: x[:, :1].expand(2, 3, 4).reshape(6, 4),
    lambda x: x[0, 0, 0].reshape(1, -1), lambda x: x.reshape(7), lambda x: x.reshape_as(x.mT), lambda x: x.flatten(1),
    lambda x: x.mT.flatten(0, 1), lambda x: x.mT.flatten(1), lambda x: x.flatten(2, 1), lambda x: x.flatten(3),
    lambda x: x[0, 0, 0].flatten(), lambda x: x[:0].flatten(1), lambda x: x.mT.ravel(),
    lambda x: x.unflatten(-1, (2, -1)), lambda x: x.unflatten(1, (2, 2)), lambda x: x.unflatten(0, ()),
    lambda x: x.mT.unflatten(1, x.shape[:1] * 2), lambda x: x[0, 0, 0].unflatten(0, (1, 1)),
)

probe(
    "squeeze", [counting(1, 3, 1, 2)],
    lambda x: x.squeeze(), lambda x: x.squeeze(0), lambda x: x.squeeze(1), lambda x: x.squeeze((0, -2)),
    lambda x: x.squeeze(0, 2), lambda x: x.squeeze(dim=2), lambda x: x.squeeze(4), lambda x: x.squeeze((0, 0)),
    lambda x: x.squeeze(()), lambda x: x[0, 0, 0, 0].squeeze(-1), lambda x: x.squeeze_(), lambda x: x.unsqueeze(4),
    lambda x: x.unsqueeze(-5), lambda x: x.unsqueeze(5), lambda x: x.unsqueeze_(1),
    lambda x: x[0, 0, 0, 0].unsqueeze(-1), lambda x: x[0, 0, 0, 0].unsqueeze(1), lambda x: x.unsqueeze(1.0),
)

probe(
    "transpose", [counting(2, 3, 4)],
    lambda x: x.transpose(0, -1), lambda x: x.transpose(1, 1), lambda x: x.transpose(0, 3),
    lambda x: x.transpose_(0, 1), lambda x: x.t(), lambda x: x[0].t(), lambda x: x[0, 0].t(), lambda x: x[0, 0, 0].t(),
    lambda x: x[0].T, lambda x: x.mT, lambda x: x[0, 0].mT, lambda x: x[0].H, lambda x: x.mH, lambda x: x.real,
    lambda x: x[0, 0, 0].transpose(0, -1), lambda x: x.permute(2, 0, 1), lambda x: x.permute(dims=[-1, 1, 0]),
    lambda x: x.permute(0, 1), lambda x: x.permute(0, 1, 1), lambda x: x.permute(0, 1, 3),
    lambda x: x[0, 0, 0].permute(()), lambda x: x.movedim(0, -1), lambda x: x.movedim((0, 1), (2, 0)),
    lambda x: x.movedim((0, 1), (2,)), lambda x: x.swapaxes(0, 1),
)

probe(
    "expand", [counting(3, 1)],
    lambda x: x.expand(3, 4), lambda x: x.expand(2, -1, 0), lambda x: x.expand(-1, 3, 1), lambda x: x.expand(3),
    lambda x: x.expand(4, 1), lambda x: x.expand(3, -2), lambda x: x.expand_as(weft.empty(2, 3, 2)),
    lambda x: x.broadcast_to((3, 2)), lambda x: x[0, 0].expand(()), lambda x: x[0, 0].expand(2),
    lambda x: x.expand(3, 2).add_(1), lambda x: x.expand(3, 1).add_(1), lambda x: x.detach().expand(3, 2).fill_(2),
    lambda x: x.detach().expand(3, 2).zero_(), lambda x: weft.broadcast_tensors(x, x.T),
    lambda x: weft.meshgrid(x[:, 0], x[:2, 0], indexing="xy"), lambda x: weft.meshgrid([x[0], x[1, 0]]),
)

probe(
    "narrow", [counting(3, 4)],
    lambda x: x.narrow(1, 1, 2), lambda x: x.narrow(-1, -3, 3), lambda x: x.narrow(0, 3, 0),
    lambda x: x.narrow(0, 4, 0), lambda x: x.narrow(0, 2, 2), lambda x: x.narrow(0, 0, -1),
    lambda x: x.narrow(0, weft.tensor(1), 1), lambda x: x.narrow(0, 1, 2**63 - 1), lambda x: x[0, 0].narrow(0, 0, 1),
    lambda x: x.select(1, -1), lambda x: x.select(0, 3), lambda x: x.select(0, -(2**63 - 1)),
    lambda x: x[0, 0].select(0, 0), lambda x: x.diagonal(), lambda x: x.diagonal(1), lambda x: x.diagonal(-2),
    lambda x: x.diagonal(9), lambda x: x.diagonal(1, 1, 0), lambda x: x.diagonal(0, 1, 1), lambda x: x[0].diagonal(),
    lambda x: x.diag(1), lambda x: x[0].diag(-1), lambda x: x[:0, 0].diag(1),
    lambda x: x.as_strided((x.size(0), 2), (3, 2), 1), lambda x: x[1].as_strided((3, 2), (1, 1)),
    lambda x: x.as_strided((2,), (-1,)), lambda x: x.as_strided((2,), (1, 1)), lambda x: x.as_strided((2,), (1,), -1),
    lambda x: x.unfold(1, 2, 1), lambda x: x.unfold(0, 2, 2), lambda x: x.T.unfold(0, 3, 1),
    lambda x: x.unfold(1, 5, 1), lambda x: x.unfold(1, 2, 0), lambda x: x.unfold(1, 0, 1),
)

probe(
    "split", [counting(5, 2)],
    lambda x: x.split(2), lambda x: x.split(9), lambda x: x.split(1, -1), lambda x: x.split(0), lambda x: x.split(-1),
    lambda x: x[:0].split(0), lambda x: x[:0].split(3), lambda x: x[0, 0].split(1), lambda x: x.split([1, 0, 4]),
    lambda x: x.split((1, 2)), lambda x: x.split([6, -1]), lambda x: x[:0].split([]), lambda x: x.split([2, 3])[1],
    lambda x: x.split(2**63 - 1), lambda x: weft.split(x, split_size_or_sections=3, dim=0),
    lambda x: x.split([weft.tensor(2), 3]), lambda x: x.split(2.5), lambda x: x.split_with_sizes([5]),
    lambda x: x.chunk(2), lambda x: x.chunk(4), lambda x: x.chunk(9), lambda x: x.chunk(0), lambda x: x[:0].chunk(3),
    lambda x: x.chunk(2, 2), lambda x: x[0, 0].chunk(1), lambda x: x.chunk(2**62), lambda x: x.unbind(1),
    lambda x: x[:0].unbind(), lambda x: x[0, 0].unbind(), lambda x: x.unbind()[3],
    lambda x: x.detach().chunk(2)[1].zero_(), lambda x: x.tensor_split(3), lambda x: x.tensor_split([1, 4, 2]),
    lambda x: x.tensor_split(7)[5], lambda x: x.tensor_split(0), lambda x: x.tensor_split((1,), dim=1),
)

probe(
    "join", [counting(2, 3), counting(1, 3)],
    lambda x, y: weft.cat([x, y]), lambda x, y: weft.cat((x, x), -1), lambda x, y: weft.cat([x, y], 1),
    lambda x, y: weft.cat([x, y], 2), lambda x, y: weft.cat([]), lambda x, y: weft.cat([x]),
    lambda x, y: weft.cat([x, y[0]]), lambda x, y: weft.cat([weft.empty(0), x], 1), lambda x, y: weft.cat([x[:0], y]),
    lambda x, y: weft.cat([x[0, 0], x[0, 0]]), lambda x, y: weft.cat([weft.empty(0), weft.empty(0)], 1),
    lambda x, y: weft.cat([x.long(), y.half()]), lambda x, y: weft.cat([x > 0, y.int()]),
    lambda x, y: weft.cat([weft.empty(0).double(), x]), lambda x, y: weft.cat([x, None]), lambda x, y: weft.cat(x),
    lambda x, y: weft.concat([x.T, y.T], axis=1), lambda x, y: weft.stack([x, x], -1),
    lambda x, y: weft.stack([x[0], y[0]], dim=1), lambda x, y: weft.stack([x, y]), lambda x, y: weft.stack([]),
    lambda x, y: weft.stack([x], 3), lambda x, y: weft.stack([x[0, 0], y[0, 1].double()]),
    lambda x, y: weft.stack([x[:0], y[:0]]), lambda x, y: weft.hstack([x[0], y[0, 0]]),
    lambda x, y: weft.vstack([x, y[0]]), lambda x, y: weft.dstack([x, x]), lambda x, y: weft.column_stack([x.T, y[0]]),
    lambda x, y: weft.atleast_1d(x[0, 0]), lambda x, y: weft.atleast_2d(x[0], y),
    lambda x, y: weft.atleast_3d([x, y[0]]), lambda x, y: weft.broadcast_shapes((2, 1), y.shape, 1),
    lambda x, y: weft.broadcast_shapes((2,), (3,)), lambda x, y: weft.cat([x, y], out=weft.empty(3, 3)),
    lambda x, y: weft.cat([x.long(), y.long()], out=weft.empty(3, 3)),
)
