"""What the reader is scored on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training.examples import NO_STOMA, Field
from agent.training.learner import half_precision
from agent.training.pair.crops import Shape, direction, plain_crops, spoiled_crops
from agent.training.pool import Pool
from agent.vision.geometry import CROP_SPAN, PLAINLY_OPEN, SLIGHTLY_OPEN, Output

REAL_SHARE = 0.3
LEGIBLE_BLUR = 0.02  # a real stoma that somebody could grade is taken to be at least this sharp
HOPELESS_BLUR = 0.12
DOUBT = 0.035  # openness over which the odds of "open" grow e-fold
SURELY_SHUT = -0.01  # openness; any lower is as good


def reader_loss(reader: nn.Module, teacher: nn.Module, pool: Pool, batch: int, progress: Tensor) -> Tensor:
    """Drawn pores give their exact shape, and real labels give a side of the threshold or an order.

    The teacher, the reader's own running average, measures each real pore unspoiled. The reader must then agree with it
    on a spoiled crop, and find a squeezed pore narrower by just the share that it was squeezed.
    """
    real = round(batch * REAL_SHARE)
    patches, rows = pool.sample(real, batch - real)
    truth = columns(rows)
    pores, taught_blur = _with_teachers_answers(drawn_pores(truth), teacher, patches, real)
    is_open, own_blur = truth[Field.IS_OPEN], truth[Field.BLUR]
    drawn, has_state, settled = ~truth[Field.OPENNESS].isnan(), ~is_open.isnan(), progress > 0.15
    taught = (torch.arange(batch, device=patches.device) < real).view_as(drawn) & settled
    # A squeeze leaves the blurred edges of a pore behind as a line, which must be faint beside the pore that it was.
    wide = (pores.width > 4 * torch.where(drawn, own_blur, taught_blur).clamp(min=0.012)) & (is_open != 0)
    sheen_blur = torch.where(truth[Field.REFLECTED] == 1, own_blur, torch.nan)
    crops = spoiled_crops(patches, pores, wide & (drawn | taught), sheen_blur)
    with half_precision(patches):
        said = columns(reader(crops.pictures)[0])
    shown, absent = crops.pores, crops.astray | (own_blur == NO_STOMA)

    guessed_blur = torch.where(has_state, taught_blur.clamp(0.012, LEGIBLE_BLUR), taught_blur)
    blur = torch.hypot(torch.where(own_blur.isnan(), guessed_blur, own_blur), crops.added_blur)
    blur = torch.where(absent, HOPELESS_BLUR, blur.clamp(max=HOPELESS_BLUR))
    blur_known = torch.where(has_state | absent | ~own_blur.isnan(), 1, taught * 0.15)
    loss = _error(said[Output.BLUR].log(), blur.log(), 0.1) * blur_known
    loss = loss + 0.5 * _cross_entropy(said[Output.PRESENCE], (~absent).float())

    legible, known = ((0.085 - blur) / 0.04).clamp(0, 1), (drawn + 0.35 * taught) * ~absent
    openness, wanted = said[Output.WIDTH] / said[Output.LENGTH].detach(), shown.width / shown.length
    miss = said[Output.WIDTH] / shown.length - wanted
    miss = torch.where(wanted == 0, (miss - SURELY_SHUT).clamp(min=0), miss)
    loss = loss + 14 * _error(miss, 0 * miss, 0.01) * known * legible
    expected, met = said[Output.WIDTH_ERROR], (miss.detach() * shown.length).abs() + 0.002
    loss = loss + 0.15 * (expected.log() + met / expected) * known
    loss = loss + _misplacement(said, shown) * known * (0.25 + 0.75 * legible)

    odds, labelled = (openness - SLIGHTLY_OPEN) / DOUBT, has_state & ~drawn & ~crops.squeezed
    side = torch.where(labelled, 0.04 + 0.92 * is_open, ((wanted - SLIGHTLY_OPEN) / DOUBT * 2).sigmoid())
    # Wide pores are surely open, and a real label says no more than that: it must not hold them near the threshold.
    state = torch.where((odds > 3) & (side > 0.5), 0, _cross_entropy(odds, side))
    loss = loss + state * torch.where(labelled, 1.2, 0.15 * known) * legible
    ranked = (part[:real].flatten() for part in (openness, truth[Field.APERTURE], legible * ~crops.squeezed))
    return loss.mean() + 0.5 * _misordering(*ranked)


def columns(rows: Tensor) -> tuple[Tensor, ...]:
    """Each shaped to multiply a batch of pictures."""
    return rows[..., None, None, None].unbind(1)


def drawn_pores(truth: tuple[Tensor, ...]) -> Shape:
    """In stoma lengths. A pore that is not known gets a stand-in, which is never scored."""
    length = (truth[Field.PORE_LENGTH] / truth[Field.LENGTH].maximum(truth[Field.WIDTH])).nan_to_num(0.5)
    axis, width = direction(truth[Field.ANGLE].nan_to_num()), truth[Field.OPENNESS].nan_to_num() * length
    return Shape(0 * axis, axis, length, width, truth[Field.PORE_FILL].nan_to_num(0.7))


@torch.no_grad()
def _with_teachers_answers(pores: Shape, teacher: nn.Module, patches: Tensor, real: int) -> tuple[Shape, Tensor]:
    """In place of the first, real ones. Also returns the blur that it sees in them."""
    turn = direction(torch.rand_like(pores.length[:real]) * 2 * torch.pi)
    with half_precision(patches):
        said = columns(teacher(plain_crops(patches[:real], turn))[0])
    centre = torch.complex(said[Output.X], said[Output.Y]) * turn * CROP_SPAN
    axis = direction(torch.atan2(said[Output.SIN], said[Output.COS]) / 2) * turn
    taught = centre, axis, said[Output.LENGTH] * CROP_SPAN, said[Output.WIDTH] * CROP_SPAN, said[Output.FILL]
    joined = Shape(*(torch.cat([first, rest[real:]]) for first, rest in zip(taught, pores, strict=True)))
    return joined, torch.cat([said[Output.BLUR], torch.full_like(pores.length[real:], LEGIBLE_BLUR)])


def _misplacement(said: tuple[Tensor, ...], shown: Shape) -> Tensor:
    """The errors in all but the width."""
    centre = torch.complex(said[Output.X], said[Output.Y]) - shown.centre
    axis = torch.complex(said[Output.COS], said[Output.SIN]) - shown.axis**2
    length = _error(said[Output.LENGTH].log(), shown.length.log(), 0.03)
    fill = _error(said[Output.FILL], shown.fill, 0.03) * (shown.width > PLAINLY_OPEN * shown.length)
    return 4 * centre.abs() + 0.8 * axis.abs() + 3 * length + fill


def _error(estimate: Tensor, truth: Tensor, tolerance: float) -> Tensor:
    return functional.smooth_l1_loss(estimate, truth, reduction="none", beta=tolerance)


def _cross_entropy(odds: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")


def _misordering(openness: Tensor, aperture: Tensor, weight: Tensor) -> Tensor:
    """Apertures come without pore lengths, so they only say which of two pores is the wider."""
    wider = (aperture[:, None] > 1.08 * aperture) * weight[:, None] * weight
    return (functional.softplus((openness - openness[:, None]) / DOUBT) * wider).sum() / wider.sum().clamp(min=1)
