package connect

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/cli-runtime/pkg/genericclioptions"
)

// DialError is a failure to connect to a Supervisor whose kubeconfig entry is valid.
type DialError struct {
	error
	// Login is the command that logs in to it.
	Login string
}

func (e *DialError) Unwrap() error { return e.error }

// Chosen is one Supervisor of --contexts.
type Chosen struct {
	Flags *genericclioptions.ConfigFlags
	// Namespaces are those of the other contexts that have the same server.
	Namespaces []string
}

// Choose returns the flags that reach each Supervisor among some contexts, once each.
func Choose(flags *genericclioptions.ConfigFlags, contexts []string) ([]Chosen, error) {
	// These flags are for one server, and its token must not be sent to another.
	own := cmp.Or(*flags.Context, *flags.ClusterName, *flags.AuthInfoName,
		*flags.APIServer, *flags.BearerToken, *flags.CertFile, *flags.KeyFile)
	if own != "" {
		return nil, errors.New("--contexts cannot be used with --context, --cluster, --user, --server or credentials. Leave those out")
	}
	kubeconfig, err := flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	var all []Chosen
	byServer := map[string]int{}
	for _, name := range contexts {
		if name == "" {
			return nil, errors.New("a name in --contexts is empty. Write it like sv1,sv2")
		}
		s := &Supervisor{kubeconfig: kubeconfig}
		s.Destination.Context = name
		if err := s.checkContext(""); err != nil {
			return nil, err
		}
		if i, seen := byServer[s.serverOf(name)]; seen {
			if namespace := kubeconfig.Contexts[name].Namespace; namespace != "" && *flags.Namespace == "" {
				all[i].Namespaces = append(all[i].Namespaces, namespace)
			}
			continue
		}
		byServer[s.serverOf(name)] = len(all)
		all = append(all, Chosen{Flags: flagsForContext(flags, name)})
	}
	return all, nil
}

// flagsForContext copies the flags that apply to every server.
func flagsForContext(flags *genericclioptions.ConfigFlags, context string) *genericclioptions.ConfigFlags {
	copied := genericclioptions.NewConfigFlags(false)
	copied.Context = &context
	copied.KubeConfig = flags.KubeConfig
	copied.Namespace = flags.Namespace
	copied.Timeout = flags.Timeout
	copied.Impersonate = flags.Impersonate
	copied.ImpersonateUID = flags.ImpersonateUID
	copied.ImpersonateGroup = flags.ImpersonateGroup
	copied.CAFile = flags.CAFile
	copied.Insecure = flags.Insecure
	copied.TLSServerName = flags.TLSServerName
	copied.DisableCompression = flags.DisableCompression
	return copied
}
