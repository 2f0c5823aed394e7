; Installs for one user, so that no administrator is needed. make_packages.py defines the names in capitals.
Target amd64-unicode
Name Halfscope
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Halfscope"
InstallDir "$LOCALAPPDATA\Programs\Halfscope"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON "${ROOT}/resources/icons/halfscope.ico"
!define MUI_UNICON "${MUI_ICON}"
!insertmacro MUI_PAGE_LICENSE "${TREE}/NOTICE.txt"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Halfscope joins the programs that open these files, and leaves the user's choice among them alone.
!macro OfferToOpen EXTENSION
    WriteRegStr HKCU "Software\Classes\${EXTENSION}\OpenWithProgids" Halfscope.File ""
!macroend

!macro WithdrawOffer EXTENSION
    DeleteRegValue HKCU "Software\Classes\${EXTENSION}\OpenWithProgids" Halfscope.File
    DeleteRegKey /ifempty HKCU "Software\Classes\${EXTENSION}\OpenWithProgids"
    DeleteRegKey /ifempty HKCU "Software\Classes\${EXTENSION}"
!macroend

!macro AnnounceFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

; Windows neither removes nor replaces a program that runs, which would leave half an installation.
!macro RequireClosed PROGRAM
    ${If} ${FileExists} "$INSTDIR\bin\${PROGRAM}"
        ClearErrors
        FileOpen $0 "$INSTDIR\bin\${PROGRAM}" a
        ${If} ${Errors}
            MessageBox MB_ICONSTOP "Close ${PROGRAM}, and try again." /SD IDOK
            SetErrorLevel 2
            Quit
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

!macro RequireAllClosed
    !insertmacro RequireClosed halfscope.exe
    !insertmacro RequireClosed halfscope-cli.exe
!macroend

Section
    !insertmacro RequireAllClosed
    ; An earlier version may have files that this one lacks, and only its own uninstaller knows them.
    IfFileExists "$INSTDIR\uninstall-halfscope.exe" 0 +2
        ExecWait '"$INSTDIR\uninstall-halfscope.exe" /S _?=$INSTDIR'
    SetOutPath "$INSTDIR"
    File /r "${TREE}/*"
    WriteUninstaller "$INSTDIR\uninstall-halfscope.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Halfscope
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall-halfscope.exe"'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
!ifdef HAS_WINDOW
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\bin\halfscope.exe"
    CreateShortcut /NoWorkingDir "$SMPROGRAMS\Halfscope.lnk" "$INSTDIR\bin\halfscope.exe"
    WriteRegStr HKCU "Software\Classes\Halfscope.File" "" "ONNX model or Halfscope project"
    WriteRegStr HKCU "Software\Classes\Halfscope.File\DefaultIcon" "" "$INSTDIR\bin\halfscope.exe"
    WriteRegStr HKCU "Software\Classes\Halfscope.File\shell\open\command" "" '"$INSTDIR\bin\halfscope.exe" "%1"'
    !insertmacro OfferToOpen .onnx
    !insertmacro OfferToOpen .halfscope
    !insertmacro AnnounceFileTypes
!endif
SectionEnd

Section Uninstall
    !insertmacro RequireAllClosed
    !include "${REMOVALS}"
    Delete "$INSTDIR\uninstall-halfscope.exe"
    RMDir "$INSTDIR"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
!ifdef HAS_WINDOW
    Delete "$SMPROGRAMS\Halfscope.lnk"
    DeleteRegKey HKCU "Software\Classes\Halfscope.File"
    !insertmacro WithdrawOffer .onnx
    !insertmacro WithdrawOffer .halfscope
    !insertmacro AnnounceFileTypes
!endif
SectionEnd
