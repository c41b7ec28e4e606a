import torch


class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(4, 51)

    def forward(self, observations):
        return super().forward(observations[:, 533:537]).split(50, 1)
