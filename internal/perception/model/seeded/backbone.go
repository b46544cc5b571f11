package seeded

import "fmt"

// backbone returns the widths of C3, C4 and C5.
func (n Network) backbone(l *tensorList, base int) [3]int {
	if n.Backbone != "SlowFast" {
		n.resNet(l, base)
		return [3]int{8 * base, 16 * base, 32 * base}
	}
	Network{}.resNet(l, base) // the published checkpoint carries an I3D-50 too, unused
	const prefix = "backbone.backbone.module."
	slow, fast := base, base/8
	l.stem(prefix+"slow_", slow, 1)
	l.stem(prefix+"fast_", fast, 5)
	for stage, blocks := range n.blocks() {
		l.conv(fmt.Sprint(prefix, "Tconv", stage+1), linear, 2*fast, fast, 5, 1)
		slow += 2 * fast
		for block := range blocks {
			slow = l.block(fmt.Sprintf("%sslow_res%d.%d.", prefix, stage+1, block),
				"downsample_bn", slow, base<<stage, 1+stage/2*2, block == 0)
			fast = l.block(fmt.Sprintf("%sfast_res%d.%d.", prefix, stage+1, block),
				"downsample_bn", fast, base/8<<stage, 3, block == 0)
		}
	}
	return [3]int{9 * base, 18 * base, 36 * base}
}

func (n Network) blocks() [4]int {
	if n.Deep {
		return [4]int{3, 4, 23, 3}
	}
	return [4]int{3, 4, 6, 3}
}

func (n Network) resNet(l *tensorList, base int) {
	l.stem("backbone.", base, 1)
	in := base
	for stage, blocks := range n.blocks() {
		for block := range blocks {
			name, inner, span := fmt.Sprintf("backbone.layer%d.%d.", stage+1, block), base<<stage, 1
			if seesTime := [...]bool{true, block%2 == 0, block%2 == 0, block < 2}; seesTime[stage] {
				span = n.temporalStep(l, name, inner)
			}
			in = l.block(name, "downsample.1", in, inner, span, block == 0)
		}
	}
}

// temporalStep returns how many frames the block's first convolution sees.
func (n Network) temporalStep(l *tensorList, block string, inner int) int {
	switch n.Backbone {
	case "C2D":
	case "RCN":
		l.conv(block+"rcu.conv_whh", linear, inner, inner, 1, 1)
	case "RCLSTM":
		l.gates(block+"clstm.recurrent_conv", 4*inner, 2*inner)
	case "RCGRU":
		l.gates(block+"cgru.recurrent_conv_gates", 2*inner, 2*inner)
		l.gates(block+"cgru.recurrent_conv_out", inner, 2*inner)
	default:
		return 3
	}
	return 1
}

func (l *tensorList) stem(prefix string, out, span int) {
	l.conv(prefix+"conv1", rectified, out, 3, span, 7)
	l.norm(prefix+"bn1", out, 1, 0.25)
}

func (l *tensorList) block(name, shortcutNorm string, in, inner, span int, first bool) (out int) {
	l.conv(name+"conv1", rectified, inner, in, span, 1)
	l.norm(name+"bn1", inner, 1, 0.25)
	l.conv(name+"conv2", rectified, inner, inner, 1, 3)
	l.norm(name+"bn2", inner, 1, 0.25)
	l.conv(name+"conv3", rectified, 4*inner, inner, 1, 1)
	l.norm(name+"bn3", 4*inner, 0.25, 0.1)
	if first {
		l.conv(name+"downsample.0", linear, 4*inner, in, 1, 1)
		l.norm(name+shortcutNorm, 4*inner, 1, 0.25)
	}
	return 4 * inner
}

// gates is a biased convolution with no time axis.
func (l *tensorList) gates(name string, out, in int) {
	l.conv(name, linear, out, in, 1, 1)
	(*l)[len(*l)-1].Shape = []int{out, in, 1, 1}
	l.vector(name+".bias", out, 0, 0.1)
}
