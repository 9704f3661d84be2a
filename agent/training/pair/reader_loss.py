"""What the reader is shown, and what it is scored on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training import augment
from agent.training.augment import Randomizer
from agent.training.examples import PATCH_LENGTH, PATCH_PX, Field
from agent.training.learner import half_precision
from agent.training.pool import Pool
from agent.vision.geometry import CROP_PX, CROP_SPAN, SLIGHTLY_OPEN

REAL_SHARE = 0.3
LEGIBLE_BLUR = 0.02  # a real stoma that somebody could grade is taken to be at least this sharp
HOPELESS_BLUR = 0.12
NOISE_AS_BLUR = 0.04  # noise as strong as the crop's own contrast hides about as much as this blur
CLUTTER_AS_BLUR = 0.06  # and so does mottling from the tissue below
DOUBT = 0.03  # openness over which the odds of "open" grow e-fold


def reader_loss(reader: nn.Module, teacher: nn.Module, pool: Pool, batch: int, progress: Tensor) -> Tensor:
    """Drawn pores give exact openness, and real labels give a side of the threshold or an order.

    Real stomata, labelled or not, must read the same when spoiled as the teacher, the reader's own running average,
    reads them clean.
    """
    real = round(batch * REAL_SHARE)
    patches, truth = pool.sample(real, batch - real)
    clean, spoiled, added_blur, astray = views(patches)
    with half_precision(patches):
        with torch.no_grad():
            taught_openness, taught_blur, _ = teacher(clean)
        openness, blur, _ = reader(spoiled)
    exact, is_open, aperture, own_blur = truth[:, Field.OPENNESS :].unbind(1)
    has_state = ~is_open.isnan()
    settled = progress > 0.15

    guessed_blur = torch.where(has_state, taught_blur.clamp(0.012, LEGIBLE_BLUR), taught_blur)
    total_blur = torch.hypot(torch.where(own_blur.isnan(), guessed_blur, own_blur), added_blur)
    total_blur = torch.where(astray, HOPELESS_BLUR, total_blur.clamp(max=HOPELESS_BLUR))
    loss = (
        _error(blur.log(), total_blur.log(), 0.1) * torch.where(has_state | astray | (own_blur > 0), 1, settled * 0.15)
    ).mean()

    legible = ((0.085 - total_blur) / 0.04).clamp(0, 1)
    odds = (openness - SLIGHTLY_OPEN) / DOUBT
    drawn = ~exact.isnan()
    side = torch.where(drawn, ((exact - SLIGHTLY_OPEN) / DOUBT * 2).sigmoid(), 0.04 + 0.92 * is_open).nan_to_num()
    state = _cross_entropy(odds, side) * has_state
    # Wide pores are surely open, and a real label says no more than that: it must not hold them near the threshold.
    state = torch.where((odds > 3) & (side > 0.5), 0, state)
    measure = _error(openness, exact.nan_to_num(), 0.03) * drawn
    taught_side = ((taught_openness - SLIGHTLY_OPEN) / DOUBT * 1.5).sigmoid()
    steady = _error(openness, taught_openness, 0.03) + 0.15 * _cross_entropy(odds, taught_side) * has_state
    steady = steady * (~drawn & settled)
    loss = loss + ((state * torch.where(drawn, 0.6, 1.2) + 12 * measure + 4 * steady) * legible).mean()
    return loss + 0.5 * _misordering(openness[:real], aperture[:real], legible[:real])


def _error(estimate: Tensor, truth: Tensor, tolerance: float) -> Tensor:
    return functional.smooth_l1_loss(estimate, truth, reduction="none", beta=tolerance)


def _cross_entropy(odds: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")


def _misordering(openness: Tensor, aperture: Tensor, weight: Tensor) -> Tensor:
    """Apertures come without pore lengths, so they only say which of two pores is the wider."""
    wider = (aperture[:, None] > 1.08 * aperture) * weight[:, None] * weight
    return (functional.softplus((openness - openness[:, None]) / DOUBT) * wider).sum() / wider.sum().clamp(min=1)


@torch.no_grad()
def views(patches: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A clean and a spoiled crop of each patch, the blur that spoiling added, and which crops miss their stoma."""
    random, patches = Randomizer(patches, spared=0.25), patches.permute(0, 3, 1, 2)
    grey = augment.to_grey(patches, random)
    clean = functional.avg_pool2d(_cut(grey, random, CROP_SPAN * random.log_uniform(0.92, 1.08), 0), 2)

    span = CROP_SPAN * (random.uniform(-0.18, 0.18) + random.uniform(-0.16, 0.2)).exp()
    astray, heading = random.chance(0.03), random.uniform(0, 2 * torch.pi)
    jitter = random.uniform(-0.06, 0.06, 2) + random.uniform(-0.06, 0.06, 2)
    crops = _cut(grey, random, span, (jitter + torch.cat([heading.cos(), heading.sin()], 1) * 0.55 * astray).flatten(1))
    crops = augment.retone(crops, random, inverted=0.05)

    side, contrast = crops.shape[-1], crops.std((2, 3), keepdim=True)
    broad, fine = (sum(random.field(side, n) * random.uniform(0, 1) for n in cells) for cells in ((3, 6), (12, 26)))
    clutter = fine * (random.log_uniform(0.08, 2.5) * random.harm(0.45))
    crops = crops + (clutter + broad * (random.log_uniform(0.1, 1.5) * random.harm(0.4))) * contrast
    defocus = random.log_uniform(0.006, 0.08) * random.harm(0.6)
    crops = augment.sharpen(functional.avg_pool2d(augment.soften(crops, defocus * side / span, random), 2), random)
    spoiled, grain = augment.expose(crops, random, grain=5)
    signal = (spoiled.var((2, 3), keepdim=True) - grain**2).clamp(min=0.01).sqrt()
    hidden = torch.hypot(NOISE_AS_BLUR * grain / signal, CLUTTER_AS_BLUR * clutter.std((2, 3), keepdim=True))
    return clean, spoiled, torch.hypot(defocus, hidden).flatten(), astray.flatten()


def _cut(patches: Tensor, random: Randomizer, span: Tensor, offset: Tensor | float) -> Tensor:
    """Turned and slightly warped crops at twice the reader's size. `span` and `offset` are in stoma lengths."""
    side = 2 * CROP_PX
    to_source = augment.turn(random, stretch=1.03) * (span * PATCH_LENGTH / side).view(-1, 1, 1)
    centre = torch.full_like(to_source[:, 0], PATCH_PX / 2) + offset * PATCH_LENGTH
    warp = (random.field(side, 6, 2) * random.uniform(0, 0.012)).permute(0, 2, 3, 1)
    return functional.grid_sample(
        patches, augment.view_grid(to_source, centre, side, PATCH_PX) + warp, "bilinear", "border", False
    )
