"""Reading Mermaid and PlantUML state diagrams."""
