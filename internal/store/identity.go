package store

// AttachedNote is the note of one of Slipway's roles.
func AttachedNote(role string) Note[Attached] { return Note[Attached]("attached#" + role) }

// Attached is what Slipway may have put on a role. It is written before the
// calls, and nothing else is ever taken off a role that stays.
type Attached struct {
	Managed    []string `json:"managed,omitempty"`
	Inline     []string `json:"inline,omitempty"`
	Boundaries []string `json:"boundaries,omitempty"`
}

// AdmittedNote is the note of one of Slipway's access entries.
func AdmittedNote(entry string) Note[Admitted] { return Note[Admitted]("admitted#" + entry) }

// Admitted is what Slipway may have given an access entry.
type Admitted struct {
	Policies  []string `json:"policies,omitempty"`
	Groups    []string `json:"groups,omitempty"`
	Usernames []string `json:"usernames,omitempty"`
}

// PrincipalNote is keyed by the ARN of a caller or of an instance profile.
func PrincipalNote(arn string) Note[Principal] { return Note[Principal]("principal#" + arn) }

// Principal is the IAM user or role behind another ARN, or why there is none.
type Principal struct {
	ARN     string `json:"arn,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// RecommendedNote is the note of an add-on that takes EKS's advice.
func RecommendedNote(addon string) Note[Recommended] {
	return Note[Recommended]("recommended#" + addon)
}

// Recommended are the pod identities that EKS suggests for an add-on.
type Recommended struct {
	// Basis is the versions that EKS was asked about.
	Basis    string               `json:"basis"`
	Accounts []RecommendedAccount `json:"accounts,omitempty"`
}

// RecommendedAccount is one ServiceAccount and its managed policies.
type RecommendedAccount struct {
	Name     string   `json:"name"`
	Policies []string `json:"policies,omitempty"`
}

// RetentionNote is the note of the control plane's log group.
const RetentionNote Note[Retention] = "log-retention"

// Retention tells a period that Slipway set from one that someone else did.
type Retention struct {
	Set bool `json:"set"`
}
