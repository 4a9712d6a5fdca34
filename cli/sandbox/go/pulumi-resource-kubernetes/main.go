// The provider's own main package embeds a schema that its Go module does not carry.
// The schema only serves SDK generation, so an empty one deploys just the same.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

// Set by the linker to the version of @pulumi/kubernetes.
var version string

func main() {
	provider.Serve("kubernetes", version, []byte("{}"), nil)
}
