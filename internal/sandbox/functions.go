package sandbox

// shipped maps the template's logical IDs to Slipway's own handlers.
func shipped() map[string]Function {
	return map[string]Function{}
}
