package mh

// automatic is the Method that a nil Config.Method stands for.
type automatic struct{}

func (automatic) plan(t targetTraits) (plan, error) {
	if blocks := setApart(t.model.space, automatic{}); blocks != nil {
		return blocks.plan(t)
	}
	if !t.gradient {
		return Metropolis{}.plan(t)
	}
	p, err := NUTS{}.plan(t)
	p.unfunnel = true
	return p, err
}

func (automatic) newAdapter(s setup) adapter {
	if blocks := setApart(s.walkers[0].space, automatic{}); blocks != nil {
		return blocks.newAdapter(s)
	}
	switch {
	case !s.walkers[0].density.hasGradient():
		return newJumpAdapter(s)
	case s.walkers[0].space.Free() > maxClimbDim:
		return newNUTSAdapter(NUTS{}, s)
	}
	return &chooser{jumps: newJumpAdapter(s), nuts: newNUTSAdapter(NUTS{}, s), severalModes: len(s.modes) > 1}
}
