{
  description = "Throng: a simulation service for millions of entities";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      systems = [
        "x86_64-linux"
        "aarch64-linux"
        "aarch64-darwin"
      ];
      forEachSystem = make: nixpkgs.lib.genAttrs systems (system: make nixpkgs.legacyPackages.${system});
      throngFor = pkgs: self.packages.${pkgs.stdenv.hostPlatform.system}.default;
    in
    {
      packages = forEachSystem (pkgs: {
        default = pkgs.rustPlatform.buildRustPackage {
          pname = "throng";
          version = (pkgs.lib.importTOML ./Cargo.toml).workspace.package.version;
          src = self;
          cargoLock.lockFile = ./Cargo.lock;
          cargoBuildFlags = [ "--package=throng" ];
          # The other tests start servers and a browser.
          cargoTestFlags = [ "--package=throng-engine" ];

          nativeBuildInputs = [ pkgs.installShellFiles ];
          postInstall = ''
            installShellCompletion --cmd throng \
              --bash <($out/bin/throng completions bash) \
              --fish <($out/bin/throng completions fish) \
              --zsh <($out/bin/throng completions zsh)
          '';

          meta = {
            description = "A simulation service for millions of entities";
            license = with pkgs.lib.licenses; [
              mit
              asl20
            ];
            mainProgram = "throng";
          };
        };
      });

      devShells = forEachSystem (pkgs: {
        default = pkgs.mkShell {
          inputsFrom = [ (throngFor pkgs) ];
          packages =
            with pkgs;
            [
              clippy
              jq
              netcat
              nodejs
              redis
              rustfmt
            ]
            ++ lib.optionals stdenv.hostPlatform.isLinux [
              chromedriver
              chromium
            ];
        };
      });

      checks = forEachSystem (pkgs: {
        package = throngFor pkgs;

        format = pkgs.runCommand "throng-format" {
          nativeBuildInputs = with pkgs; [
            cargo
            rustfmt
          ];
        } "cd ${self} && cargo fmt --check && touch $out";

        swarm = pkgs.runCommand "throng-swarm" {
          nativeBuildInputs = [ (throngFor pkgs) ];
        } "throng run swarm --count 10k --ticks 60 --json > $out";
      });
    };
}
