# Pulumi loads this folder by its path, which gives `main` of package.json. Programs get `exports`.
runtime: nodejs
