import torch


def softmax_loss_naive(W, X, y, reg):
    loss, dW = 0.0, torch.zeros_like(W)
    for i in range(X.shape[0]):
        logs = torch.log_softmax(X[i] @ W, 0)
        loss = loss - logs[y[i]]
        slope = logs.exp()
        slope[y[i]] -= 1
        dW += torch.outer(X[i], slope)
    return loss / len(X) + reg * torch.sum(W * W), dW / len(X) + 2 * reg * W


def softmax_loss_vectorized(W, X, y, reg):
    scores, rows = X.mm(W), torch.arange(len(X))
    scores = scores - scores.max(dim=1, keepdim=True).values
    logs = scores - scores.exp().sum(dim=1, keepdim=True).log()
    slopes = logs.exp()
    slopes[rows, y] -= 1
    return -logs[rows, y].mean() + reg * (W * W).sum(), X.t().mm(slopes) / len(X) + 2 * reg * W
