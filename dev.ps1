#Requires -Version 7.3
# Sets up, builds, runs and packages Halfscope on Windows, as ./dev does elsewhere. Needs no administrator.
$ErrorActionPreference = 'Stop'
. "$PSScriptRoot/packaging/windows/setup.ps1"
$build = "$PSScriptRoot/build/release"

$usage = @'
usage: ./dev.ps1 COMMAND

  run [MODEL]       open the window (on the sample model if none is named)
  test [ARGS]       run the C++ tests; needs no display or GPU. ARGS go to ctest
  build [TARGET]    build into build\release\bin
  cli ARGS          run halfscope-cli
  package           write the installer and the zip to build\packages
  exec PROGRAM ARGS run a program inside the environment

Each command first sets up what is missing, in $env:HALFSCOPE_CACHE (default: %LOCALAPPDATA%\halfscope-dev).
'@

function Build-Targets([string[]] $targets) {
    Initialize-Environment
    $stamp = "$build/environment"
    if (-not (Test-Path $stamp) -or (Get-Content $stamp) -ne $env:HALFSCOPE_ENV) {
        Write-Step 'Configuring'
        Invoke-Checked cmake -S $PSScriptRoot --preset windows --fresh --log-level=WARNING
        Set-Content $stamp $env:HALFSCOPE_ENV
    }
    Write-Step 'Building'
    Invoke-Checked cmake --build $build --target ($targets ? $targets : 'all')
}

$command = $args.Count ? $args[0] : 'help'
$rest = @($args | Select-Object -Skip 1)
# A script shares its shell's variables, which must not keep the environment's.
$variables = Get-ChildItem env:
try {
    switch ($command) {
        run {
            Build-Targets halfscope
            # A pipe makes PowerShell wait for a program that has no console.
            & "$build/bin/halfscope" ($rest.Count ? $rest : '--sample') | Out-Host
        }
        cli {
            Build-Targets halfscope-cli
            & "$build/bin/halfscope-cli" @rest
        }
        build { Build-Targets $rest }
        test {
            Build-Targets
            ctest --test-dir $build --output-on-failure --no-tests=error --timeout 300 @rest
        }
        package {
            Build-Targets halfscope
            Remove-Folder "$PSScriptRoot/build/packages"
            Invoke-Checked cpack --config "$build/CPackConfig.cmake"
            Remove-Folder "$PSScriptRoot/build/packages/_CPack_Packages"
        }
        exec {
            Initialize-Environment
            & $rest[0] @($rest | Select-Object -Skip 1)
        }
        { $_ -in 'help', '-h', '--help' } {
            $usage
            exit 0
        }
        default {
            [Console]::Error.WriteLine("./dev.ps1: unknown command '$command'`n$usage")
            exit 2
        }
    }
    exit $LASTEXITCODE
} finally {
    Get-ChildItem env: | Where-Object Name -NotIn $variables.Name | Remove-Item
    $variables | ForEach-Object { [Environment]::SetEnvironmentVariable($_.Name, $_.Value) }
}
