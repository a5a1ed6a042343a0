"""Paper B's few-shot language-model baseline. It consists of its training interviews, so it is never saved."""
