import torch


class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(48, 51)

    def forward(self, observations):
        return super().forward(observations[:, :48]).split(50, 1)
