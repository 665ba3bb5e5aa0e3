from maths.online import Distribution


def test_equal_logits():
    assert Distribution([3, 3]).probs(None) == [0.5, 0.5]
