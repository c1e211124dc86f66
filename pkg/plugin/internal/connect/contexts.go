package connect

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/cli-runtime/pkg/genericclioptions"
)

// DialError is the failure of a Supervisor that the kubeconfig does describe.
type DialError struct {
	error
	// Login is the command that logs in to it.
	Login string
}

func (e *DialError) Unwrap() error { return e.error }

// Chosen is one Supervisor of --contexts.
type Chosen struct {
	Flags *genericclioptions.ConfigFlags
	// Namespaces are those of its further contexts.
	Namespaces []string
}

// Choose returns the flags that reach each Supervisor among some contexts, once each.
func Choose(flags *genericclioptions.ConfigFlags, contexts []string) ([]Chosen, error) {
	// These are one server's, and a token must not go to another.
	own := cmp.Or(*flags.Context, *flags.ClusterName, *flags.AuthInfoName,
		*flags.APIServer, *flags.BearerToken, *flags.CertFile, *flags.KeyFile)
	if own != "" {
		return nil, errors.New("--contexts does not go with --context, --cluster, --user, --server or credentials. Leave those out")
	}
	kubeconfig, err := flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	var all []Chosen
	byServer := map[string]int{}
	for _, name := range contexts {
		s := &Supervisor{kubeconfig: kubeconfig}
		if s.Destination.Context = name; name == "" {
			return nil, errors.New("a name in --contexts is empty. Write it like sv1,sv2")
		}
		if err := s.checkContext(""); err != nil {
			return nil, err
		}
		if i, seen := byServer[s.serverOf(name)]; seen {
			if namespace := kubeconfig.Contexts[name].Namespace; namespace != "" && *flags.Namespace == "" {
				all[i].Namespaces = append(all[i].Namespaces, namespace)
			}
			continue
		}
		one := genericclioptions.NewConfigFlags(false)
		one.Context, one.KubeConfig, one.Namespace, one.Timeout = &name, flags.KubeConfig, flags.Namespace, flags.Timeout
		one.Impersonate, one.ImpersonateUID, one.ImpersonateGroup = flags.Impersonate, flags.ImpersonateUID, flags.ImpersonateGroup
		one.CAFile, one.Insecure, one.TLSServerName = flags.CAFile, flags.Insecure, flags.TLSServerName
		one.DisableCompression = flags.DisableCompression
		byServer[s.serverOf(name)], all = len(all), append(all, Chosen{Flags: one})
	}
	return all, nil
}
