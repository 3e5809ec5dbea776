"""HifiFace (Wang et al., IJCAI 2021)."""
