package ownership

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kubectl-vks/pkg/plugin/internal/api"
)

// argList is a list of a component's command-line arguments in the kubeadm configuration.
type argList struct {
	component string
	// fields lead to it from spec.kubeadmConfigSpec.
	fields []string
}

var apiServerArgs = &argList{"API server", []string{"clusterConfiguration", "apiServer", "extraArgs"}}

// argLists are the lists that Cluster API gives to the topology controller when it repairs managedFields
// itself (MitigateManagedFieldsIssue in v1.14).
var argLists = []*argList{
	apiServerArgs,
	{"controller manager", []string{"clusterConfiguration", "controllerManager", "extraArgs"}},
	{"scheduler", []string{"clusterConfiguration", "scheduler", "extraArgs"}},
	{"etcd", []string{"clusterConfiguration", "etcd", "local", "extraArgs"}},
	{"kubelet (init)", []string{"initConfiguration", "nodeRegistration", "kubeletExtraArgs"}},
	{"kubelet (join)", []string{"joinConfiguration", "nodeRegistration", "kubeletExtraArgs"}},
}

// argument is an item of one of the argLists.
type argument struct {
	api.Arg
	list *argList
}

// isCloudProvider is true only for the API server's. The other components still accept an argument of that name.
func (a argument) isCloudProvider() bool { return a.list == apiServerArgs && a.Name == CloudProvider }

// readArguments returns the arguments of all lists in a KubeadmControlPlane's spec.
func readArguments(spec jsontext.Value) ([]argument, error) {
	var all []argument
	for _, list := range argLists {
		var args api.Args
		if err := decodeAt(spec, append([]string{"kubeadmConfigSpec"}, list.fields...), &args); err != nil {
			return nil, err
		}
		for _, arg := range args {
			all = append(all, argument{arg, list})
		}
	}
	return all, nil
}

// decodeAt decodes a nested field. It leaves the target alone if the field is not set.
func decodeAt[T any](raw jsontext.Value, fields []string, target *T) error {
	if raw == nil {
		return nil
	}
	if len(fields) == 0 {
		return json.Unmarshal(raw, target, api.Lenient)
	}
	var object map[string]jsontext.Value
	if err := json.Unmarshal(raw, &object, api.Lenient); err != nil {
		return err
	}
	return decodeAt(object[fields[0]], fields[1:], target)
}

// paths returns what an entry claims when it owns the argument. The first path is the argument itself.
func (a argument) paths(id identity) []fieldpath.Path {
	list := configPath(a.list.fields...)
	if !id.listsArgs() {
		return []fieldpath.Path{slices.Concat(list, pathTo(a.Name))}
	}
	key := value.FieldList{
		{Name: "name", Value: value.NewValueInterface(a.Name)},
		{Name: "value", Value: value.NewValueInterface(a.Value)},
	}
	item := slices.Concat(list, fieldpath.Path{{Key: &key}})
	return []fieldpath.Path{item, slices.Concat(item, pathTo("name")), slices.Concat(item, pathTo("value"))}
}

// argOf reads the argument that an element of a path names: by a map's key, or from v1beta2 by a list's.
func argOf(element fieldpath.PathElement) (arg api.Arg) {
	if element.FieldName != nil {
		arg.Name = *element.FieldName
	}
	if element.Key == nil {
		return arg
	}
	for _, field := range *element.Key {
		if field.Value.IsString() && field.Name == "name" {
			arg.Name = field.Value.AsString()
		}
		if field.Value.IsString() && field.Name == "value" {
			arg.Value = field.Value.AsString()
		}
	}
	return arg
}
