package spec

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// header takes three lines, so a test's own text starts on line 4.
const header = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: test, region: us-west-2}\n"

const (
	existingVPC = "vpc: {id: vpc-1, subnets: {private: {a: {id: subnet-a}, b: {id: subnet-b}, us-west-2c: {}}}}\n"
	testKey     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	roleARN     = "'arn:aws:iam::111122223333:role/r'"
	policyARN   = "'arn:aws:iam::111122223333:policy/p'"
)

func managed(fields string) string { return "managedNodeGroups: [{name: g, " + fields + "}]\n" }

func selfManaged(fields string) string { return "nodeGroups: [{name: g, " + fields + "}]\n" }

func withMetadata(fields string) string {
	return "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {" + fields + "}\n"
}

// parse also checks that the result survives being stored.
func parse(t *testing.T, text string, opts Options) *Cluster {
	t.Helper()
	c, err := Parse([]byte(text), opts)
	if err != nil {
		t.Fatalf("refused:\n%v", err)
	}
	checkRoundTrip(t, c, opts)
	return c
}

func checkRoundTrip(t *testing.T, c *Cluster, opts Options) {
	t.Helper()
	stored, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	if decoded, err := Decode(stored); err != nil || !cmp.Equal(c, decoded) {
		t.Fatalf("Decode of the stored form: %v\n%s", err, cmp.Diff(c, decoded))
	}
	if len(stored) > MaxBody {
		return
	}
	if again, err := Parse(stored, opts); err != nil || !cmp.Equal(c, again) {
		t.Fatalf("Parse of the stored form: %v\n%s", err, cmp.Diff(c, again))
	}
}

func refused(t *testing.T, text string, opts Options) Faults {
	t.Helper()
	c, err := Parse([]byte(text), opts)
	faults, ok := errors.AsType[Faults](err)
	if !ok || c != nil {
		t.Fatalf("Parse = %v, %v; want faults alone", c, err)
	}
	return faults
}

// readAll maps the base names of the files that match to their text.
func readAll(t testing.TB, pattern string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(data)
	}
	return files
}

func examples(t testing.TB) map[string]string { return readAll(t, "../../examples/*.yaml") }
