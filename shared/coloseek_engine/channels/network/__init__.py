"""An optional pretrained network, which knows a thing in another pose or light. Its libraries are an extra."""
