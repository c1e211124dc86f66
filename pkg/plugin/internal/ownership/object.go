package ownership

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Object is a whole KubeadmControlPlane, as a repair needs it.
type Object struct {
	*api.ControlPlane
	Entries []Entry

	spec      jsontext.Value
	apiServer map[string]jsontext.Value
	args      api.Args
	values    map[part]jsontext.Value
}

// Entry is one entry of managedFields.
type Entry struct {
	Manager     string         `json:"manager,omitempty"`
	Operation   string         `json:"operation,omitempty"`
	APIVersion  string         `json:"apiVersion,omitempty"`
	Time        string         `json:"time,omitempty"`
	FieldsType  string         `json:"fieldsType,omitempty"`
	Fields      jsontext.Value `json:"fieldsV1,omitzero"`
	Subresource string         `json:"subresource,omitempty"`
}

var errNotWhole = fmt.Errorf("the answer is not a whole %s", api.ControlPlanes.Name)

// Parse reads a KubeadmControlPlane as the server sent it.
func Parse(raw []byte) (*Object, error) {
	var whole struct {
		APIVersion string `json:"apiVersion"`
		Metadata   struct {
			ManagedFields []Entry `json:"managedFields"`
		} `json:"metadata"`
		Spec jsontext.Value `json:"spec"`
	}
	var spec struct {
		Config struct {
			Cluster struct {
				APIServer map[string]jsontext.Value `json:"apiServer"`
			} `json:"clusterConfiguration"`
			Mounts    jsontext.Value          `json:"mounts"`
			DiskSetup map[part]jsontext.Value `json:"diskSetup"`
		} `json:"kubeadmConfigSpec"`
	}
	if err := json.Unmarshal(raw, &whole, api.Lenient); err != nil {
		return nil, errNotWhole
	}
	// The decoder goes first, as its errors leave values out.
	trimmed, err := api.ControlPlanes.Decode(raw, whole.APIVersion)
	if err != nil {
		return nil, err
	}
	if trimmed.Head().ResourceVersion == "" {
		return nil, errNotWhole
	}
	if err := json.Unmarshal(whole.Spec, &spec, api.Lenient); err != nil {
		return nil, fmt.Errorf("its spec cannot be read: %w", err)
	}
	o := &Object{
		ControlPlane: trimmed.(*api.ControlPlane),
		Entries:      whole.Metadata.ManagedFields, spec: whole.Spec, apiServer: spec.Config.Cluster.APIServer,
		values: map[part]jsontext.Value{Mounts: spec.Config.Mounts, partitions: spec.Config.DiskSetup[partitions], filesystems: spec.Config.DiskSetup[filesystems]},
	}
	if args := o.apiServer["extraArgs"]; args != nil {
		err = json.Unmarshal(args, &o.args, api.Lenient)
	}
	return o, err
}

// SameSpec reports whether two objects have the same spec, lists in the same order.
func (o *Object) SameSpec(other *Object) bool {
	a, b := slices.Clone(o.spec), slices.Clone(other.spec)
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

// With returns the diagnosis that the object would have with other entries.
func (o *Object) With(entries []Entry) (Diagnosis, error) {
	cp := *o.ControlPlane
	cp.Metadata.ManagedFields = nil
	raw := api.MustMarshal(map[string]map[string]jsontext.Value{"metadata": {"name": api.MustMarshal(o.Name), "managedFields": api.MustMarshal(entries)}})
	trimmed, err := api.ControlPlanes.Decode(raw, o.APIVersion)
	if err != nil {
		return Diagnosis{}, err
	}
	cp.Metadata.ManagedFields = trimmed.(*api.ControlPlane).Metadata.ManagedFields
	return Diagnose(&cp), nil
}

func (e Entry) identity() identity {
	return identity{e.Manager, e.Operation, e.APIVersion, e.Subresource}
}

func (e Entry) String() string {
	text := e.Manager + "/" + e.Operation
	if e.Subresource != "" {
		text += " of " + e.Subresource
	}
	return text
}

// Size counts the fields that the entry claims.
func (e Entry) Size() int {
	l, err := parseLedger([]Entry{e})
	if err != nil {
		return 0
	}
	return l[0].set.Size()
}

// AppliedAt returns the time of the topology controller's last change, if any.
func AppliedAt(entries []Entry) string {
	for _, e := range entries {
		if e.identity().isTopology() {
			return e.Time
		}
	}
	return ""
}

// claim is an Entry with its fields parsed.
type claim struct {
	Entry
	set *fieldpath.Set
}

// ledger is a managedFields list that is being edited.
type ledger []*claim

func parseLedger(entries []Entry) (ledger, error) {
	l := make(ledger, len(entries))
	for i, e := range entries {
		l[i] = &claim{e, &fieldpath.Set{}}
		if len(e.Fields) == 0 {
			continue
		}
		if err := l[i].set.FromJSON(bytes.NewReader(e.Fields)); err != nil {
			return nil, fmt.Errorf("the managedFields entry of %s cannot be read: %w", e, err)
		}
	}
	return l, nil
}

// find returns the entry that the server would take for the same manager's. An
// applier has one entry, whatever its version.
func (l ledger) find(id identity) *claim {
	for _, c := range l {
		other := c.identity()
		if other.operation == "Apply" {
			other.apiVersion = id.apiVersion
		}
		if other == id {
			return c
		}
	}
	return nil
}

func (c *claim) replace(set *fieldpath.Set) error {
	raw, err := set.ToJSON()
	c.set, c.Fields, c.FieldsType = set, raw, "FieldsV1"
	return err
}

func (l ledger) entries() []Entry {
	entries := make([]Entry, len(l))
	for i, c := range l {
		entries[i] = c.Entry
	}
	return entries
}

// owns reports whether the entry claims a path, or anything under it.
func (c *claim) owns(path fieldpath.Path) bool {
	set := c.set
	for _, element := range path[:len(path)-1] {
		set = set.WithPrefix(element)
	}
	last := path[len(path)-1]
	return set.Members.Has(last) || !set.WithPrefix(last).Empty()
}

func pathTo(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i := range names {
		path[i].FieldName = &names[i]
	}
	return path
}

func configPath(names ...string) fieldpath.Path {
	return pathTo(append([]string{"spec", "kubeadmConfigSpec"}, names...)...)
}

func apiServerPath(names ...string) fieldpath.Path {
	return configPath(append([]string{"clusterConfiguration", "apiServer"}, names...)...)
}

// argPaths returns what an entry claims when it owns an argument. The first path
// is the argument itself.
func argPaths(id identity, arg api.Arg) []fieldpath.Path {
	if !id.listsArgs() {
		return []fieldpath.Path{apiServerPath("extraArgs", arg.Name)}
	}
	key := value.FieldList{{Name: "name", Value: value.NewValueInterface(arg.Name)}, {Name: "value", Value: value.NewValueInterface(arg.Value)}}
	item := append(apiServerPath("extraArgs"), fieldpath.PathElement{Key: &key})
	return []fieldpath.Path{item, slices.Concat(item, pathTo("name")), slices.Concat(item, pathTo("value"))}
}
