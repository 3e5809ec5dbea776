# A ResNet-18 that learns to catch `warp` on a CPU. The last 22 London people are held out.
kind: detector
network: {backbone: resnet18.a1_in1k, size: 128}
protocol: london
set: {dataset.partners: 3}
held_out: 0.215
steps: 600
batch_size: 16
learning_rate: 5e-4
save_every: 100
