import torch

from geovis_edge.nn.channel_fusion import ChannelFusion


def test_training_shifts_weight_between_the_rows_but_cannot_raise_both():
    torch.manual_seed(0)
    fusion, ones, links = ChannelFusion(), torch.ones(4, 1), torch.full((4, 2), -1)
    optimizer = torch.optim.Adam(fusion.parameters(), 0.02)
    for _ in range(50):
        optimizer.zero_grad()
        (fusion(ones, ones, links) * torch.tensor([-2, -1])).sum().backward()
        optimizer.step()
    geometry, appearance = fusion.eval()(ones, ones, links)[0]
    assert geometry > 0.9
    torch.testing.assert_close(geometry + appearance, torch.tensor(1.0))
