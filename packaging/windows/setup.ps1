# Sourced by dev.ps1. Fetches the dependencies once, as ../setup.sh does on the other systems.

$qcustomplotUrl = 'https://www.qcustomplot.com/release/2.1.1/QCustomPlot.tar.gz'
$qcustomplotSha512 = '2e49a9b3f7ab03bcd580e5f3c3ae0d5e8c57d3ccce0ceed9862cde7ea23e2f3672a963af988be60e504cb5aa50bc462e4b28acf577eae41cc6fea2802642dc19'
$pinFile = "$PSScriptRoot/environment.txt"

function Write-Step([string] $text) { [Console]::Error.WriteLine("==> $text") }

# The output goes to standard error, which leaves standard output to the program that is run in the end.
function Invoke-Checked {
    $program, $arguments = $args
    & $program @($arguments | ForEach-Object { $_ }) | ForEach-Object { [Console]::Error.WriteLine($_) }
    if ($LASTEXITCODE -ne 0) { throw "$program failed; the messages above say why" }
}

function Remove-Folder([string] $folder) {
    if (Test-Path -LiteralPath $folder) { Remove-Item -LiteralPath $folder -Recurse -Force }
}

# Returns the environment's folder, which is named after the pins.
function Install-Packages([string] $cache) {
    $pins = Get-Content $pinFile | Where-Object { $_ -match '^[^#]' }
    $hash = [Security.Cryptography.SHA256]::HashData([Text.Encoding]::UTF8.GetBytes($pins -join "`n"))
    $folder = "$cache/env-$([Convert]::ToHexString($hash).Substring(0, 12).ToLower())"
    if (Test-Path "$folder/.complete") { return $folder }
    $manager = Get-Command micromamba, mamba, conda -CommandType Application -ErrorAction Ignore | Select-Object -First 1
    if (-not $manager) { throw 'install micromamba, mamba or conda: none is on PATH' }
    Write-Step "Installing the build environment in $folder (once)"
    Remove-Folder $folder
    $env:MAMBA_ROOT_PREFIX ??= "$cache/mamba"
    Invoke-Checked $manager.Source create --quiet --yes --prefix $folder --channel conda-forge --override-channels @pins
    Set-Content "$folder/.complete" ''
    $folder
}

# Returns the folder with ONNX Runtime's wheels unpacked, which is named after the pins.
function Install-Wheels([string] $cache) {
    $pins = "$PSScriptRoot/../runtime-wheels.txt"
    $folder = "$cache/runtime-$((Get-FileHash $pins).Hash.Substring(0, 12).ToLower())"
    if (Test-Path "$folder/.complete") { return $folder }
    Write-Step "Installing ONNX Runtime in $folder (once)"
    Remove-Folder $folder
    Invoke-Checked python -m pip install --quiet --no-compile --no-deps --require-hashes --python-version 3.11 `
        --only-binary ':all:' --target $folder --requirement $pins
    Set-Content "$folder/.complete" ''
    $folder
}

function Install-QCustomPlot([string] $folder) {
    Write-Step 'Fetching QCustomPlot'
    $work = "$folder.part"
    Remove-Folder $work
    Remove-Folder $folder
    $null = New-Item -ItemType Directory "$work/ready"
    Invoke-WebRequest $qcustomplotUrl -OutFile "$work/release.tar.gz" -MaximumRetryCount 3
    if ((Get-FileHash "$work/release.tar.gz" -Algorithm SHA512).Hash -ne $qcustomplotSha512) {
        throw 'the QCustomPlot download has the wrong hash'
    }
    Invoke-Checked cmake -E chdir $work cmake -E tar xf release.tar.gz
    $header = Get-ChildItem $work -Recurse -Filter qcustomplot.h | Select-Object -First 1
    Copy-Item "$($header.DirectoryName)/qcustomplot.cpp" "$work/ready"
    # Qt 6.12's moc rejects the header's trick of showing it the namespace as a class.
    $trick = [regex] '(?ms)^#ifndef Q_MOC_RUN.*?^#endif[^\r\n]*'
    Set-Content "$work/ready/qcustomplot.h" $trick.Replace((Get-Content -Raw $header), 'namespace QCP { Q_NAMESPACE', 1)
    Move-Item "$work/ready" $folder
    Remove-Folder $work
}

# clang-cl uses Microsoft's C++ library and the Windows SDK, which conda cannot provide.
function Enter-BuildTools {
    if ($env:VSCMD_ARG_TGT_ARCH -eq 'x64') { return }
    $vswhere = "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe"
    $tools = if (Test-Path $vswhere) {
        & $vswhere -latest -products * -requires Microsoft.VisualStudio.Component.VC.Tools.x86.x64 -property installationPath
    }
    if (-not $tools) { throw "install Visual Studio's Build Tools, with the C++ workload" }
    $null = & "$tools/Common7/Tools/Launch-VsDevShell.ps1" -Arch amd64 -HostArch amd64 -SkipAutomaticLocation
}

function Initialize-Environment {
    $cache = ($env:HALFSCOPE_CACHE ?? "$env:LOCALAPPDATA/halfscope-dev").Replace('\', '/')
    Enter-BuildTools
    $env:HALFSCOPE_ENV = Install-Packages $cache
    $env:HALFSCOPE_QCUSTOMPLOT = "$cache/qcustomplot-2.1"
    $folders = '', '/Library/bin', '/Library/lib/qt6/bin', '/NSIS' | ForEach-Object { "$env:HALFSCOPE_ENV$_" }
    $env:PATH = $folders + $env:PATH -join [IO.Path]::PathSeparator
    $env:ORT_DISABLE_TELEMETRY = '1'
    $env:HALFSCOPE_WHEELS = Install-Wheels $cache
    $env:QT_PLUGIN_PATH = "$env:HALFSCOPE_ENV/Library/lib/qt6/plugins"
    if (-not (Test-Path "$env:HALFSCOPE_QCUSTOMPLOT/qcustomplot.h")) { Install-QCustomPlot $env:HALFSCOPE_QCUSTOMPLOT }
}
