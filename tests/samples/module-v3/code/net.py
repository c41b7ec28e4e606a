import torch


class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(4, 9)

    def forward(self, observations):
        return super().forward(observations[:, 1160:1280:30]).split(8, 1)
