plugins:
  vks-preflight:
    shortCut: Shift-V
    description: VKS preflight
    scopes: [clusters, tanzukubernetesclusters]
    command: sh
    background: false
    args: [-c, 'kubectl vks "$@" 2>&1 | less', sh, preflight, $NAME, -n, $NAMESPACE, --context, $CONTEXT]
