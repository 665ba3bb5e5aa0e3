import torch


def softmax(x: torch.Tensor, dim: int) -> torch.Tensor:
    powers = (x - x.amax(dim, keepdim=True)).exp()
    return powers / powers.sum(dim, keepdim=True)


def cross_entropy(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return (torch.logsumexp(inputs, -1) - inputs.gather(-1, targets[:, None])[:, 0]).mean()
